package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A snapshot's details in the public types. */
record TaskDetailsCopy(
        TaskStatus status,
        Optional<RunInProgress> running,
        Optional<Pause> paused,
        Optional<Fault> lastError,
        Optional<Fault> endedBy,
        Optional<Success> lastSuccess,
        List<Action> actions,
        long lockedOut)
        implements TaskDetails {

    record RunCopy(Instant due, Instant start, @Nullable String thread, List<String> stack) implements RunInProgress {}

    record PauseCopy(
            @Nullable String by,
            @Nullable Instant at,
            @Nullable String reason,
            @Nullable Instant until) implements Pause {}

    record FaultCopy(Instant time, String type, @Nullable String message, List<String> causes, List<String> stack)
            implements Fault {}

    record SuccessCopy(Instant due, Instant end) implements Success {}

    record ActionCopy(
            String by, Instant at, String action, @Nullable String detail) implements Action {}

    static TaskDetails of(TaskSnapshot task, Optional<RunLocation> location) {
        String thread = location.map(RunLocation::thread).orElse(null);
        List<String> stack = location.map(RunLocation::stack).orElse(List.of());
        return new TaskDetailsCopy(
                TaskStatuses.of(task),
                Optional.ofNullable(task.running()).map(run -> new RunCopy(run.due(), run.start(), thread, stack)),
                Optional.ofNullable(task.paused())
                        .map(pause -> new PauseCopy(pause.by(), pause.at(), pause.reason(), pause.until())),
                Optional.ofNullable(task.lastError()).map(TaskDetailsCopy::fault),
                Optional.ofNullable(task.endedBy()).map(TaskDetailsCopy::fault),
                Optional.ofNullable(task.lastSuccess()).map(success -> new SuccessCopy(success.due(), success.end())),
                task.actions().stream().map(TaskDetailsCopy::action).toList(),
                task.lockedOut());
    }

    static Fault fault(TaskSnapshot.Failure failure) {
        List<String> causes = failure.causes().stream()
                .map(cause -> cause.message() == null ? cause.type() : cause.type() + ": " + cause.message())
                .toList();
        return new FaultCopy(failure.time(), failure.type(), failure.message(), causes, failure.stack());
    }

    static Action action(TaskSnapshot.RecordedAction action) {
        return new ActionCopy(action.by(), action.at(), action.action(), action.detail());
    }
}
