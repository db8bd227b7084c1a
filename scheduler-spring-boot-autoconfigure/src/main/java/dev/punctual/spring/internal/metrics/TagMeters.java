package dev.punctual.spring.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.engine.NamedTask.Counts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.control.EnumNames;
import dev.punctual.spring.internal.control.Silence;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The meters under one value of the {@code task} tag: one task's, or for {@code other}, many tasks'.
 *
 * <p>Counters read the ledgers when they are scraped, so a miss shows while its blocker still runs and costs the
 * workers nothing. A task that leaves takes its ledger along, so its counts are first folded into {@code departed}:
 * a counter never goes down. The lock makes the fold and a scrape's copy one step each; no task is read under it.
 */
final class TagMeters {

    private final Tags tags;
    private final Timer lateness;
    private final Map<Outcome, Timer> runs = new EnumMap<>(Outcome.class);

    /** Guarded by this. */
    private final Set<NamedTask> tasks = new HashSet<>();

    /** Guarded by this. */
    private Totals departed = Totals.NONE;

    TagMeters(String tag, MeterRegistry registry) {
        tags = Tags.of("task", tag);
        lateness = Timer.builder("scheduling.task.lateness")
                .description("Time from a fire's due instant to the start of its run")
                .tags(tags)
                .register(registry);
        for (Outcome outcome : Outcome.values()) {
            Timer.Builder timer = Timer.builder("scheduling.task.runs")
                    .description("Runs that have ended, their retries included")
                    .tags(tags.and("outcome", EnumNames.of(outcome)));
            runs.put(outcome, timer.register(registry));
        }
    }

    void bindReadings(MeterRegistry registry) {
        for (MissReason reason : MissReason.values()) {
            FunctionCounter.builder("scheduling.task.missed", this, meters -> meters.missed(reason))
                    .description("Fires that were lost")
                    .tags(tags.and("reason", EnumNames.of(reason)))
                    .register(registry);
        }
        FunctionCounter.builder("scheduling.task.blocking", this, TagMeters::blockingSeconds)
                .description("Time that other tasks waited while this one held a thread")
                .baseUnit("seconds")
                .tags(tags)
                .register(registry);
        TimeGauge.builder("scheduling.task.silence", this, NANOSECONDS, TagMeters::longestSilence)
                .description("Time since the last success, or since registration")
                .tags(tags)
                .register(registry);
        Gauge.builder("scheduling.task.silence.exceeded", this, TagMeters::tooSilent)
                .description("Tasks under this tag that are silent past their max-silence")
                .tags(tags)
                .register(registry);
    }

    synchronized void add(NamedTask task) {
        tasks.add(task);
    }

    void remove(NamedTask task) {
        Totals last = Totals.of(task.counts());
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
        Objects.requireNonNull(runs.get(outcome)).record(durationNanos, NANOSECONDS);
    }

    private double missed(MissReason reason) {
        return (double) totals().missed(reason);
    }

    private double blockingSeconds() {
        return (double) Nanos.of(totals().blocking()) / Nanos.SECOND;
    }

    private Totals totals() {
        Totals base;
        Stream<NamedTask> present;
        synchronized (this) {
            base = departed;
            present = present();
        }
        return present.map(NamedTask::counts).map(Totals::of).reduce(base, Totals::plus);
    }

    private double longestSilence() {
        return present()
                .map(NamedTask::counts)
                .map(Counts::silence)
                .mapToDouble(silence -> (double) Nanos.of(silence))
                .max()
                .orElse(Double.NaN);
    }

    private double tooSilent() {
        return (double)
                present().map(NamedTask::snapshot).filter(Silence::isExceeded).count();
    }

    private synchronized Stream<NamedTask> present() {
        return List.copyOf(tasks).stream();
    }
}
