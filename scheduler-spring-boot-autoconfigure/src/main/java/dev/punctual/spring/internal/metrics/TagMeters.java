package dev.punctual.spring.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.ManagedTask.Counts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.control.EnumNames;
import dev.punctual.spring.internal.metrics.Readings.Reading;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The meters under one value of the {@code task} tag: one task's, or for {@code other}, many tasks'.
 *
 * <p>Counters read the ledgers when they are scraped, so a miss shows while its blocker still runs and costs the
 * workers nothing. A task that leaves takes its ledger along, so its counts are first folded into {@code departed}:
 * a counter never goes down. The lock makes the fold and a scrape's copy one step each; no task is read under it.
 */
final class TagMeters {

    // Shared, since each meter keeps its tags.
    private static final Map<Outcome, Tags> OUTCOME_TAGS = tagsOf("outcome", Outcome.class);
    private static final Map<MissReason, Tags> REASON_TAGS = tagsOf("reason", MissReason.class);

    private final Tags tags;
    private final AtomicBoolean hasUnattended = new AtomicBoolean();
    private final Timer lateness;
    private final Map<Outcome, Timer> runs = new EnumMap<>(Outcome.class);
    private final MeterRegistry registry;

    /** Made at its first use, since few tasks ever hand work over. Any thread may set it, to the same timer. */
    private volatile @Nullable Timer unknownRuns;

    /** Guarded by this. */
    private final Set<ManagedTask> tasks = new HashSet<>();

    /** Guarded by this. */
    private Counts departed = Counts.NONE;

    TagMeters(String tag, MeterRegistry registry) {
        tags = Tags.of("task", tag);
        lateness = Timer.builder("scheduling.task.lateness")
                .description("Time from a fire's due instant to the start of its run")
                .tags(tags)
                .register(registry);
        this.registry = registry;
        for (Outcome outcome : EnumSet.complementOf(EnumSet.of(Outcome.UNKNOWN))) {
            runs.put(outcome, timerOf(outcome));
        }
    }

    private Timer timerOf(Outcome outcome) {
        return Timer.builder("scheduling.task.runs")
                .description("Runs that have ended, their retries included")
                .tags(tags.and(OUTCOME_TAGS.get(outcome)))
                .register(registry);
    }

    void bindReadings(MeterRegistry registry, Readings readings) {
        for (MissReason reason : MissReason.values()) {
            readings.add(
                    () -> missed(reason),
                    Double::sum,
                    reading -> FunctionCounter.builder("scheduling.task.missed", reading, Reading::value)
                            .description("Fires that were lost")
                            .tags(tags.and(REASON_TAGS.get(reason)))
                            .register(registry));
        }
        readings.add(
                this::blockingSeconds,
                Double::sum,
                reading -> FunctionCounter.builder("scheduling.task.blocking", reading, Reading::value)
                        .description("Time that other tasks waited while this one held a thread")
                        .baseUnit("seconds")
                        .tags(tags)
                        .register(registry));
        readings.add(
                this::longestSilence,
                Math::max,
                reading -> TimeGauge.builder("scheduling.task.silence", reading, NANOSECONDS, Reading::value)
                        .description("Time since the last success, or since registration")
                        .tags(tags)
                        .register(registry));
        readings.add(
                () -> count(task -> task.endedBy() != null),
                Double::sum,
                reading -> Gauge.builder("scheduling.task.ended", reading, Reading::value)
                        .description("Tasks under this tag that a fault has ended")
                        .tags(tags)
                        .register(registry));
        readings.add(
                () -> count(TaskSnapshot::silenceExceeded),
                Double::sum,
                reading -> Gauge.builder("scheduling.task.silence.exceeded", reading, Reading::value)
                        .description("Tasks under this tag that are silent past their max-silence")
                        .tags(tags)
                        .register(registry));
    }

    /**
     * Returns the ids that the timers have once every filter has been applied. A composite's members apply theirs out of
     * our sight, and only a timer can be asked for a second time without a warning.
     */
    List<Meter.Id> timerIds(MeterRegistry registry) {
        Collection<MeterRegistry> members = registry instanceof CompositeMeterRegistry composite
                        && !composite.getRegistries().isEmpty()
                ? composite.getRegistries()
                : List.of(registry);
        return members.stream()
                .flatMap(member -> timers().map(Meter::getId)
                        .map(id -> member.equals(registry)
                                ? id
                                : member.timer(id.getName(), id.getTags()).getId()))
                .toList();
    }

    Stream<Timer> timers() {
        return Stream.concat(Stream.of(lateness, unknownRuns).filter(Objects::nonNull), runs.values().stream());
    }

    synchronized void add(ManagedTask task) {
        tasks.add(task);
    }

    void remove(ManagedTask task) {
        Counts last = task.counts();
        synchronized (this) {
            if (tasks.remove(task)) {
                departed = departed.plus(last);
            }
        }
    }

    void started(long latenessNanos) {
        lateness.record(latenessNanos, NANOSECONDS);
    }

    void ended(Outcome outcome, long durationNanos) {
        Timer timer = outcome == Outcome.UNKNOWN ? unknownRuns : runs.get(outcome);
        if (timer == null) {
            timer = timerOf(outcome);
            unknownRuns = timer;
        }
        timer.record(durationNanos, NANOSECONDS);
    }

    /** Only a tag that has a cluster task gets this meter. */
    void bindUnattended(MeterRegistry registry, Readings readings) {
        if (hasUnattended.compareAndSet(false, true)) {
            readings.add(
                    () -> (double) present().filter(ManagedTask::isUnattended).count(),
                    Double::sum,
                    reading -> Gauge.builder("scheduling.task.unattended", reading, Reading::value)
                            .description("Cluster tasks under this tag that are on, and that no live replica runs")
                            .tags(tags)
                            .register(registry));
        }
    }

    private double missed(MissReason reason) {
        return (double) totals().missed(reason);
    }

    private double blockingSeconds() {
        return (double) Nanos.of(totals().blocking()) / Nanos.SECOND;
    }

    private Counts totals() {
        Counts base;
        Stream<ManagedTask> present;
        synchronized (this) {
            base = departed;
            present = present();
        }
        return present.map(ManagedTask::counts).reduce(base, Counts::plus);
    }

    private double longestSilence() {
        return present()
                .map(ManagedTask::counts)
                .map(Counts::silence)
                .mapToDouble(silence -> (double) Nanos.of(silence))
                .max()
                .orElse(Double.NaN);
    }

    private double count(Predicate<TaskSnapshot> condition) {
        return (double) present().map(ManagedTask::glance).filter(condition).count();
    }

    private synchronized Stream<ManagedTask> present() {
        return List.copyOf(tasks).stream();
    }

    private static <E extends Enum<E>> Map<E, Tags> tagsOf(String key, Class<E> values) {
        return EnumSet.allOf(values).stream()
                .collect(Collectors.toUnmodifiableMap(value -> value, value -> Tags.of(key, EnumNames.of(value))));
    }
}
