package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.internal.control.EnumNames;
import dev.punctual.spring.internal.control.NextFires;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes a {@link TaskView}, with those of the costly parts that were asked for. */
final class TaskViewBuilder {

    private final NamedTask task;
    private final TaskSnapshot snapshot;

    private boolean withStacks;
    private @Nullable String keyOf;
    private @Nullable Instant firesAfter;
    private TaskView.@Nullable Preview preview;
    private @Nullable List<TaskView.Bucket> history;
    private @Nullable List<TaskView.Miss> worstMisses;

    TaskViewBuilder(NamedTask task, TaskSnapshot snapshot) {
        this.task = task;
        this.snapshot = snapshot;
    }

    TaskViewBuilder withStacks() {
        withStacks = true;
        return this;
    }

    TaskViewBuilder asKeyOf(String method) {
        keyOf = method;
        return this;
    }

    void withFiresAfter(Instant from) {
        firesAfter = from;
    }

    void withPreview(ScheduleRequest proposed, Clock clock) {
        Schedule schedule = proposed.toSchedule(snapshot, clock.getZone());
        preview = new TaskView.Preview(
                schedule.toString(), texts(NextFires.ifRescheduled(schedule, snapshot.settings(), clock.instant())));
    }

    /** Adds the buckets that reach into the range before now, unless there is no range. */
    TaskViewBuilder withHistory(@Nullable Duration range, Instant now) {
        if (range != null) {
            TaskHistory kept = task.history();
            history = kept.buckets(range, now).stream().map(TaskView.Bucket::of).toList();
            worstMisses = kept.worstMisses(now).stream().map(TaskView.Miss::of).toList();
        }
        return this;
    }

    /** For a listing, which must answer for the other tasks while the database is away. */
    TaskViewBuilder withHistoryIfInReach(@Nullable Duration range, Instant now) {
        try {
            return withHistory(range, now);
        } catch (StoreUnavailableException outage) {
            return this;
        }
    }

    TaskView build() {
        Placement placement = task.placement();
        return new TaskView(
                task.name(),
                task instanceof KeyedMethod ? "keyed" : snapshot.schedule().toString(),
                snapshot.rescheduled(),
                EnumNames.of(snapshot.state()),
                placement.scheduler(),
                placement.watched(),
                placement.pool(),
                Overview.PoolView.limit(placement.threads()),
                SettingsView.of(snapshot.settings(), snapshot.schedule()),
                TaskView.Ledger.of(snapshot.fires()),
                TaskView.byReason(snapshot.fires().missedByReason()),
                snapshot.fires().missedIsLowerBound(),
                snapshot.manualRuns(),
                snapshot.retries(),
                snapshot.lockedOut(),
                snapshot.replaysWaiting(),
                snapshot.blockedBy(),
                snapshot.silence().toString(),
                snapshot.silenceExceeded(),
                TaskView.text(snapshot.waitingSince()),
                failure(snapshot.lastError()),
                failure(snapshot.endedBy()),
                snapshot.lastSuccess() == null ? null : TaskView.LastSuccess.of(snapshot.lastSuccess()),
                snapshot.running() == null ? null : running(snapshot.running()),
                snapshot.paused() == null ? null : TaskView.Pause.of(snapshot.paused()),
                snapshot.recentRuns().stream().map(TaskView.Run::of).toList(),
                snapshot.recentMisses().stream().map(TaskView.Miss::of).toList(),
                snapshot.actions().stream().map(TaskView.Action::of).toList(),
                texts(firesAfter == null ? NextFires.of(snapshot) : NextFires.after(firesAfter, snapshot)),
                history,
                worstMisses,
                preview,
                task instanceof KeyedMethod method ? new TaskView.Keyed(method.keyCount()) : null,
                keyOf);
    }

    private TaskView.@Nullable Failure failure(TaskSnapshot.@Nullable Failure failure) {
        return failure == null ? null : TaskView.Failure.of(failure, withStacks);
    }

    private TaskView.Running running(TaskSnapshot.Running run) {
        Optional<RunLocation> location = withStacks ? task.locate() : Optional.empty();
        return new TaskView.Running(
                run.due().toString(),
                run.start().toString(),
                run.attempt(),
                run.replica(),
                location.map(RunLocation::thread).orElse(null),
                location.map(RunLocation::stack).orElse(null));
    }

    private static List<String> texts(List<Instant> instants) {
        return instants.stream().map(Instant::toString).toList();
    }
}
