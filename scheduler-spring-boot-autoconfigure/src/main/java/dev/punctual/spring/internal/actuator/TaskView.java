package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.spring.internal.control.EnumNames;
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
        @Nullable String scheduler,
        boolean watched,
        @Nullable String pool,
        @Nullable Integer threads,
        SettingsView settings,
        Ledger fires,
        Map<String, Long> missedByReason,
        boolean missedIsLowerBound,
        long manualRuns,
        long retries,
        long lockedOut,
        int replaysWaiting,
        List<String> blockedBy,
        String silence,
        boolean silenceExceeded,
        @Nullable String waitingSince,
        @Nullable Failure lastError,
        @Nullable Failure endedBy,
        @Nullable LastSuccess lastSuccess,
        @Nullable Running running,
        @Nullable Pause paused,
        List<Run> recentRuns,
        List<Miss> recentMisses,
        List<Action> actions,
        List<String> nextFires,
        @Nullable List<Bucket> history,
        @Nullable List<Miss> worstMisses,
        @Nullable Preview preview,
        @Nullable Keyed keyed,
        @Nullable String keyOf)
        implements OperationResponseBody {

    /** The first is the sum of the rest. */
    public record Ledger(long due, long started, long missed, long skipped, long waiting) {
        static Ledger of(Fires fires) {
            return new Ledger(fires.due(), fires.started(), fires.missed(), fires.skipped(), fires.waiting());
        }
    }

    /** An exception. A listing leaves out its stack. */
    public record Failure(
            String time,
            String type,
            @Nullable String message,
            List<Cause> causes,
            @Nullable List<String> stack) {

        static Failure of(TaskSnapshot.Failure failure, boolean withStack) {
            List<Cause> causes = failure.causes().stream()
                    .map(cause -> new Cause(cause.type(), cause.message()))
                    .toList();
            return new Failure(
                    failure.time().toString(),
                    failure.type(),
                    failure.message(),
                    causes,
                    withStack ? failure.stack() : null);
        }
    }

    /** One cause of a failure. */
    public record Cause(String type, @Nullable String message) {}

    /** The latest fire that has succeeded, and the end of the latest successful run. */
    public record LastSuccess(String due, String end) {

        static LastSuccess of(TaskSnapshot.LastSuccess success) {
            return new LastSuccess(success.due().toString(), success.end().toString());
        }
    }

    /** The run in progress. Its thread and stack are known only in the process that runs it. */
    public record Running(
            String due,
            String start,
            int attempt,
            @Nullable String replica,
            @Nullable String thread,
            @Nullable List<String> stack) {}

    /** A pause in force. */
    public record Pause(
            @Nullable String by,
            @Nullable String at,
            @Nullable String reason,
            @Nullable String until) {

        static Pause of(TaskSnapshot.Pause pause) {
            return new Pause(pause.by(), text(pause.at()), pause.reason(), text(pause.until()));
        }
    }

    /** A write that was applied. */
    public record Action(
            String by, String at, String action, @Nullable String detail) {

        static Action of(TaskSnapshot.RecordedAction action) {
            return new Action(action.by(), action.at().toString(), action.action(), action.detail());
        }
    }

    /** What happened in one span of the history. */
    public record Bucket(
            String from,
            String to,
            long started,
            long failed,
            long skipped,
            Map<String, Long> missed,
            String longestDuration,
            String worstLateness) {

        static Bucket of(HistoryBucket bucket) {
            return new Bucket(
                    bucket.from().toString(),
                    bucket.to().toString(),
                    bucket.started(),
                    bucket.failed(),
                    bucket.skipped(),
                    byReason(bucket.missedByReason()),
                    bucket.longestDuration().toString(),
                    bucket.worstLateness().toString());
        }
    }

    /** Marks the row of a keyed method, whose counts are the totals of its keys. */
    public record Keyed(long keys) {}

    /** What a new schedule would give. */
    public record Preview(String schedule, List<String> nextFires) {}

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

    static @Nullable String text(@Nullable Instant instant) {
        return instant == null ? null : instant.toString();
    }

    static Map<String, Long> byReason(Map<MissReason, Long> counts) {
        Map<String, Long> missed = new LinkedHashMap<>();
        for (MissReason reason : MissReason.values()) {
            missed.put(EnumNames.of(reason), counts.getOrDefault(reason, 0L));
        }
        return missed;
    }
}
