package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.internal.control.EnumNames;
import dev.punctual.spring.internal.control.NextFires;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * One task in JSON. Instants, durations and constants are strings already, because JMX converts with the application's
 * own mapper, which may write them in any form or none.
 */
public record TaskView(
        String name,
        String schedule,
        boolean rescheduled,
        String state,
        SettingsView settings,
        Ledger fires,
        Map<String, Long> missedByReason,
        boolean missedIsLowerBound,
        long manualRuns,
        long retries,
        List<String> blockedBy,
        String silence,
        boolean silenceExceeded,
        @Nullable String waitingSince,
        @Nullable Failure lastError,
        @Nullable Running running,
        List<Run> recentRuns,
        List<Miss> recentMisses,
        List<String> nextFires)
        implements OperationResponseBody {

    /** The first is the sum of the rest. */
    public record Ledger(long due, long started, long missed, long skipped, long waiting) {
        static Ledger of(Fires fires) {
            return new Ledger(fires.due(), fires.started(), fires.missed(), fires.skipped(), fires.waiting());
        }
    }

    /** What the latest failed attempt threw. */
    public record Failure(
            String time, String type, @Nullable String message) {
        static Failure of(TaskSnapshot.Failure failure) {
            return new Failure(failure.time().toString(), failure.type(), failure.message());
        }
    }

    /** The run in progress. */
    public record Running(
            String due, String start, int attempt, @Nullable String replica) {
        static Running of(TaskSnapshot.Running run) {
            return new Running(run.due().toString(), run.start().toString(), run.attempt(), run.replica());
        }
    }

    /** A run that has ended. */
    public record Run(
            String due,
            String start,
            String duration,
            String outcome,
            int attempts,
            boolean manual,
            @Nullable String replica) {
        static Run of(TaskSnapshot.Run run) {
            return new Run(
                    run.due().toString(),
                    run.start().toString(),
                    run.duration().toString(),
                    EnumNames.of(run.outcome()),
                    run.attempts(),
                    run.manual(),
                    run.replica());
        }
    }

    /** Consecutive fires lost for one reason. */
    public record Miss(String first, String last, long count, String reason, List<String> blockedBy) {
        public static Miss of(TaskSnapshot.Miss miss) {
            String reason = EnumNames.of(miss.reason());
            return new Miss(miss.first().toString(), miss.last().toString(), miss.count(), reason, miss.blockedBy());
        }
    }

    static TaskView of(TaskSnapshot task) {
        return of(task, NextFires.of(task));
    }

    static TaskView of(TaskSnapshot task, List<Instant> nextFires) {
        return new TaskView(
                task.name(),
                task.schedule().toString(),
                task.rescheduled(),
                EnumNames.of(task.state()),
                SettingsView.of(task.settings(), task.schedule()),
                Ledger.of(task.fires()),
                missedByReason(task.fires()),
                task.fires().missedIsLowerBound(),
                task.manualRuns(),
                task.retries(),
                task.blockedBy(),
                task.silence().toString(),
                task.silenceExceeded(),
                task.waitingSince() == null ? null : task.waitingSince().toString(),
                task.lastError() == null ? null : Failure.of(task.lastError()),
                task.running() == null ? null : Running.of(task.running()),
                task.recentRuns().stream().map(Run::of).toList(),
                task.recentMisses().stream().map(Miss::of).toList(),
                nextFires.stream().map(Instant::toString).toList());
    }

    public static Map<String, Long> missedByReason(Fires fires) {
        Map<String, Long> missed = new LinkedHashMap<>();
        for (MissReason reason : MissReason.values()) {
            missed.put(EnumNames.of(reason), fires.missed(reason));
        }
        return missed;
    }
}
