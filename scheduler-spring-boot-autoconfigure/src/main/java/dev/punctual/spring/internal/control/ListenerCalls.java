package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.TaskStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Turns the engine's events into calls of a listener. */
final class ListenerCalls {

    private record Started(String task, Instant time, Instant due, boolean manual)
            implements TaskListener.StartedEvent {}

    private record Ended(String task, Instant time, TaskStatus.Run run, boolean manual)
            implements TaskListener.EndedEvent {}

    private record Failed(String task, Instant time, TaskStatus.Run run, boolean manual, TaskDetails.Fault error)
            implements TaskListener.FailedEvent {}

    private record Missed(
            String task, Instant time, Instant first, long count, TaskStatus.MissReason reason, List<String> blockedBy)
            implements TaskListener.MissedEvent {}

    private record Silent(String task, Instant time, Duration silence) implements TaskListener.SilentEvent {}

    private record Steered(String task, Instant time, TaskDetails.Action action) implements TaskListener.SteeredEvent {}

    private record Faulted(String task, Instant time, TaskDetails.Fault error) implements TaskListener.FaultEvent {}

    private ListenerCalls() {}

    static boolean isForListeners(LogEntry event) {
        return event instanceof LogEntry.Missed missed
                ? missed.beginsStretch()
                : !(event instanceof LogEntry.Skipped
                        || event instanceof LogEntry.AttemptFailed
                        || event instanceof LogEntry.Warning);
    }

    static void call(TaskListener listener, String task, LogEntry event) {
        Instant time = Nanos.toInstant(event.time());
        if (event instanceof LogEntry.Started started) {
            listener.started(new Started(task, time, Nanos.toInstant(started.due()), started.manual()));
        } else if (event instanceof LogEntry.Ended ended) {
            TaskSnapshot.Run run = ended.run();
            if (ended.outcome() == TaskSnapshot.Outcome.SUCCESS) {
                listener.succeeded(new Ended(task, time, PublicStatus.run(run), run.manual()));
            } else if (ended.failure() != null) {
                listener.failed(new Failed(
                        task, time, PublicStatus.run(run), run.manual(), PublicStatus.fault(ended.failure())));
            }
        } else if (event instanceof LogEntry.Missed missed) {
            TaskSnapshot.Miss stretch = missed.stretch();
            TaskStatus.MissReason reason =
                    TaskStatus.MissReason.valueOf(stretch.reason().name());
            listener.missed(new Missed(task, time, stretch.first(), stretch.count(), reason, stretch.blockedBy()));
        } else if (event instanceof LogEntry.Silent silent) {
            listener.silent(new Silent(task, time, silent.silence()));
        } else if (event instanceof LogEntry.Recovered recovered) {
            listener.recovered(new Ended(
                    task,
                    time,
                    PublicStatus.run(recovered.run()),
                    recovered.run().manual()));
        } else if (event instanceof LogEntry.EndedByFault ended) {
            listener.endedByFault(new Faulted(task, time, PublicStatus.fault(ended.fault())));
        } else if (event instanceof LogEntry.Steered steered) {
            listener.steered(new Steered(task, time, PublicStatus.action(steered.action())));
        }
    }
}
