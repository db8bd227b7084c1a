package dev.punctual.internal.pairs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.pairs.Features.Plan;
import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.SkipTo;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A task with the drawn features on real code, and what it has been seen to do. Times are nanoseconds since the epoch. */
abstract class DrivenTask implements AutoCloseable {

    static final long START = Nanos.sinceEpoch(Rig.START);

    static final String METHOD = "tenant";
    static final GroupName GROUP = new GroupName("ledger", "ledger", 1);

    final List<Model.Start> starts = new ArrayList<>();
    final List<Model.End> ends = new ArrayList<>();
    final Features features;

    private final TaskSettings settings;

    DrivenTask(Features features) {
        this.features = features;
        Tuning tuning = new Tuning()
                .grace(features.grace)
                .catchUpLimit(features.limit == 0 ? null : features.limit)
                .retry(features.maxAttempts, features.backoff)
                .jitter(features.jitter)
                .expected(features.duration(0))
                .onCrash(features.abandons ? OnCrash.ABANDON : OnCrash.RERUN);
        if (!features.misfire.isEmpty()) {
            tuning.misfire(
                    Misfire.valueOf(features.misfire.toUpperCase(Locale.ROOT).replace('-', '_')));
        }
        if (features.timeout > 0) {
            tuning.timeout(features.timeout);
        }
        if (features.holidayLength > 0) {
            tuning.skipWhen(fire -> features.isHoliday(fire.getEpochSecond()));
        }
        settings = tuning.build().with("group", features.hasGroup ? GROUP : null);
    }

    abstract void advanceTo(long time);

    /** Applies an action, or throws its refusal. */
    abstract void steer(TaskAction action);

    /** Pauses or resumes one of the scopes of {@link SharedPauses}. */
    abstract void steerMany(String scope, TaskAction action);

    /** Has other work hold the thread, which is free. */
    abstract void block(long seconds);

    abstract void redeclare(Plan plan);

    /** Shuts down now, and at the time starts a release that declares the plan. */
    abstract void restart(long time, Plan plan);

    abstract FireCounts fires();

    /** Returns the seed of its jitter. */
    abstract long seed();

    @Override
    public void close() {}

    /** Reads a random number off a task with that one fire. What the number does to a task is the model's to say. */
    final long jitterOf(long fire, long bound) {
        Moment now = Moment.at(fire);
        Declaration probe = new Declaration(
                Schedule.ONCE, Duration.ZERO, TaskSettings.DEFAULTS.with("jitter", Duration.ofNanos(bound)));
        long jitter = new TaskState(new TaskRecord("probe", now), probe, seed(), now)
                        .on(Signal.BEGUN, now, Driver.NONE)
                        .wakeAt()
                - fire;
        assertThat(jitter).isBetween(0L, bound - 1);
        return jitter;
    }

    final void hear(LogEntry entry) {
        if (entry instanceof LogEntry.Ended run) {
            assertThat(run.by()).isEqualTo(run.manual() ? "ann" : null);
            ends.add(new Model.End(run.due(), run.outcome().name().toLowerCase(Locale.ROOT), run.attempts()));
        }
    }

    final Declaration declarationOf(Plan plan) {
        return new Declaration(scheduleOf(plan), Duration.ofSeconds(features.initialDelay), settings);
    }

    final Schedule scheduleOf(Plan plan) {
        Features.Terms terms = plan.terms();
        Dates dates = new Dates(
                boundAt(terms.starts()),
                boundAt(terms.ends()),
                terms.every() == 1 ? null : terms.every(),
                terms.direction() == 0 ? null : terms.direction() > 0 ? SkipTo.NEXT_DAY : SkipTo.PREVIOUS_DAY,
                null);
        return undated(plan).with(dates);
    }

    private static DateBound boundAt(long second) {
        return second == 0
                ? null
                : DateBound.parse("bound", Instant.ofEpochSecond(second).toString());
    }

    private Schedule undated(Plan plan) {
        return switch (plan.kind()) {
            case CRON -> Rig.cron(plan.period(), plan.phase());
            case RATE -> Rig.rate(plan.period());
            case DELAY -> Rig.delay(plan.period());
            case ONCE -> Schedule.ONCE;
            case TRIGGER ->
                Schedule.custom(
                        "own",
                        Rig.START.plusSeconds(features.initialDelay),
                        (due, start, end) -> due.plusSeconds(plan.period()));
        };
    }
}
