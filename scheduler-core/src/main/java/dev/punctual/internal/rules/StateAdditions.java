package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a task beyond the lines of format 1. The first release skips these additions when it reads a row, and
 * drops them when it rewrites one, so each is optional and a state without it is still sound.
 */
final class StateAdditions {

    private StateAdditions() {}

    static void write(TaskState task, Writer out) {
        TaskRecord record = task.record;
        Pause pause = record.pause;
        if (pause != null && pause.by() != null) {
            out.addition("pause", pause.by(), pause.at(), pause.reason(), pause.until());
        }
        OpenRun run = task.runs.open;
        if (run != null && (run.crashes > 0 || run.interruptedBy != null)) {
            out.addition("open", run.crashes, run.interruptedBy);
        }
        for (OpenRun detached : record.detached) {
            StateCodec.write(detached, task.now(), out.addition("detached"));
            out.add(detached.crashes, detached.interruptedBy);
        }
        if (record.isShared) {
            out.addition("shared");
        }
        if (!task.runs.replays().isEmpty()) {
            out.addition("replays", task.runs.replays().toArray());
        }
        long asked = task.now().wallAt(task.runs.manualAskedAt());
        if (asked != Nanos.NEVER && task.runs.manualAskedAt() != 0) {
            out.addition("asked", asked);
        }
        LastSuccess success = record.lastSuccess;
        if (success != null && !success.equals(lastSuccessAmongRuns(record))) {
            out.addition("success", success.due(), success.end());
        }
        if (record.lockedOut > 0 || record.silence.atLastRun > 0 || record.silence.announced) {
            out.addition("silence", record.lockedOut, record.silence.atLastRun, record.silence.announced);
        }
        Failure error = record.lastError;
        if (error != null) {
            error.causes().forEach(cause -> out.addition("cause", cause.type(), cause.message()));
            if (!error.stack().isEmpty()) {
                out.addition("stack", error.stack().toArray());
            }
        }

        record.actions.forEach(
                action -> out.addition("action", action.by(), action.at(), action.action(), action.detail()));
    }

    static void read(Reader line, TaskState task) {
        TaskRecord record = task.record;
        record.lastSuccess = lastSuccessAmongRuns(record);
        List<Cause> causes = new ArrayList<>();
        List<String> stack = List.of();
        List<RecordedAction> actions = new ArrayList<>();
        for (Reader in : line.additions()) {
            switch (in.text()) {
                case "pause" ->
                    record.pause =
                            new Pause(in.text(), in.instant(), in.orNone(Reader::text), in.orNone(Reader::instant));
                case "open" -> readFate(in, Objects.requireNonNull(task.runs.open));
                case "detached" -> record.detach(readFate(in, StateCodec.readOpenRun(in, task.now())));
                case "shared" -> record.isShared = true;
                case "replays" -> {
                    while (in.hasField()) {
                        task.runs.manual().replays.add(in.instant());
                    }
                }
                case "asked" -> task.runs.manual().askedAt = task.now().nanosAt(in.number());
                case "success" -> record.lastSuccess = new LastSuccess(in.instant(), in.instant());
                case "silence" -> {
                    record.lockedOut = in.number();
                    record.silence.atLastRun = in.number();
                    record.silence.announced = in.flag();
                }
                case "cause" -> causes.add(new Cause(in.text(), in.orNone(Reader::text)));

                case "stack" -> stack = in.remainingTexts();
                case "action" ->
                    actions.add(new RecordedAction(in.text(), in.instant(), in.text(), in.orNone(Reader::text)));
                default -> {} // A later release's.
            }
        }
        record.actions = List.copyOf(actions);
        Failure error = record.lastError;
        if (error != null) {
            record.lastError = new Failure(error.time(), error.type(), error.message(), List.copyOf(causes), stack);
        }
    }

    private static @Nullable LastSuccess lastSuccessAmongRuns(TaskRecord record) {
        LastSuccess success = null;
        for (TaskSnapshot.Run run : record.runs) {
            success = run.outcome() == Outcome.SUCCESS ? TaskRecord.after(success, run) : success;
        }
        return success;
    }

    private static OpenRun readFate(Reader in, OpenRun run) {
        run.crashes = in.smallNumber();
        run.interruptedBy = in.orNone(Reader::text);
        return run;
    }
}
