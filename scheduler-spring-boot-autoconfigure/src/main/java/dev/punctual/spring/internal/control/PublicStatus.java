package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskStatus;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot, seen through the public types. */
final class PublicStatus implements TaskDetails {

    private record ProgressCopy(long done, long total) implements TaskDetails.Progress {}

    private record RunCopy(
            Instant due,
            Instant start,
            @Nullable String note,
            TaskDetails.@Nullable Progress progress,
            @Nullable String thread,
            List<String> stack)
            implements RunInProgress {}

    private record PauseCopy(
            @Nullable String by,
            @Nullable Instant at,
            @Nullable String reason,
            @Nullable Instant until,
            TaskControl.PausedFires fires,
            @Nullable String scope)
            implements TaskDetails.Pause {}

    private record FaultCopy(
            Instant time, String type, @Nullable String message, List<String> causes, List<String> stack)
            implements Fault {}

    private record SuccessCopy(Instant due, Instant end) implements Success {}

    private record ActionCopy(
            String by, Instant at, String action, @Nullable String detail) implements TaskDetails.Action {}

    private final TaskSnapshot task;
    private final TaskStatus status;
    private final Optional<RunLocation> location;

    PublicStatus(TaskSnapshot task, Optional<RunLocation> location) {
        this.task = task;
        this.status = statusOf(task);
        this.location = location;
    }

    static TaskStatus statusOf(TaskSnapshot task) {
        TaskSnapshot.Failure error = task.lastError();
        FireCounts fires = task.fires();
        return new TaskStatus(
                task.name(),
                task.schedule().toString(),
                TaskStatus.State.valueOf(task.state().name()),
                new TaskStatus.Fires(
                        fires.due(),
                        fires.started(),
                        fires.missed(),
                        fires.skipped(),
                        fires.waiting(),
                        missedByReason(fires),
                        fires.missedIsLowerBound()),
                task.blockedBy(),
                error == null ? null : new TaskStatus.Failure(error.time(), error.type(), error.message()),
                task.recentRuns().stream().map(PublicStatus::run).toList(),
                task.nextFires());
    }

    static Map<TaskStatus.MissReason, Long> missedByReason(FireCounts fires) {
        Map<TaskStatus.MissReason, Long> missed = new EnumMap<>(TaskStatus.MissReason.class);
        fires.missedByReason()
                .forEach((reason, count) -> missed.put(TaskStatus.MissReason.valueOf(reason.name()), count));
        return Collections.unmodifiableMap(missed);
    }

    static TaskStatus.Run run(TaskSnapshot.Run run) {
        return new TaskStatus.Run(
                run.due(),
                run.start(),
                run.duration(),
                TaskStatus.Outcome.valueOf(run.outcome().name()),
                run.replica(),
                run.note(),
                run.by());
    }

    static Fault fault(TaskSnapshot.Failure failure) {
        List<String> causes = failure.causes().stream()
                .map(cause -> cause.message() == null ? cause.type() : cause.type() + ": " + cause.message())
                .toList();
        return new FaultCopy(failure.time(), failure.type(), failure.message(), causes, failure.stack());
    }

    static TaskDetails.Action action(TaskSnapshot.RecordedAction action) {
        return new ActionCopy(action.by(), action.at(), action.action(), action.detail());
    }

    @Override
    public TaskStatus status() {
        return status;
    }

    @Override
    public Optional<RunInProgress> running() {
        return Optional.ofNullable(task.running())
                .map(run -> new RunCopy(
                        run.due(),
                        run.start(),
                        run.note(),
                        run.progress() == null
                                ? null
                                : new ProgressCopy(
                                        run.progress().done(), run.progress().total()),
                        location.map(RunLocation::thread).orElse(null),
                        location.map(RunLocation::stack).orElse(List.of())));
    }

    @Override
    public Optional<TaskDetails.Pause> paused() {
        return Optional.ofNullable(task.paused())
                .map(pause -> new PauseCopy(
                        pause.by(),
                        pause.at(),
                        pause.reason(),
                        pause.until(),
                        TaskControl.PausedFires.valueOf(pause.fires().name()),
                        pause.scope()));
    }

    @Override
    public Optional<Fault> lastError() {
        return Optional.ofNullable(task.lastError()).map(PublicStatus::fault);
    }

    @Override
    public Optional<Fault> endedBy() {
        return Optional.ofNullable(task.endedBy()).map(PublicStatus::fault);
    }

    @Override
    public Optional<Success> lastSuccess() {
        return Optional.ofNullable(task.lastSuccess()).map(success -> new SuccessCopy(success.due(), success.end()));
    }

    @Override
    public List<TaskDetails.Action> actions() {
        return task.actions().stream().map(PublicStatus::action).toList();
    }

    @Override
    public long lockedOut() {
        return task.lockedOut();
    }

    @Override
    public String toString() {
        return task.toString();
    }
}
