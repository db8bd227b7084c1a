package dev.punctual.internal.pairs;

import dev.punctual.internal.pairs.Features.Plan;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.StoredTask;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.function.Function;

/** A task that is text between all its events, as a cluster's row is. It gets a thread only when its effects ask. */
final class TaskAsText extends DrivenTask {

    private static final long SEED = 7;

    private final StoredTask row;
    private long now = START;
    private long wakeAt;
    private long blockedUntil;
    private long attemptEnd = Nanos.NEVER;
    private AttemptResult result;

    TaskAsText(Features features) {
        super(features);
        row = new StoredTask(declarationOf(features.plan), SEED, Moment.at(now));
        row.method = METHOD;
        send(state -> Signal.TIME_PASSED);
    }

    @Override
    void advanceTo(long time) {
        while (nextEvent() <= time) {
            now = nextEvent();
            if (attemptEnd == now) {
                endAttempt(false);
            } else {
                send(state -> Signal.THREAD_FREE);
            }
        }
        now = time;
    }

    @Override
    void steer(TaskAction action) {
        send(state -> new TaskEvent.Asked(action)).throwIfRefused();
    }

    /** As in a cluster, a row that only waits for its next attempt is not told. */
    @Override
    void steerMany(String scope, TaskAction action) {
        row.pauses = row.pauses.after(action, scope, now);
        if (row.open().record().isPaused() || row.open().hasRequest()) {
            send(state -> Signal.TIME_PASSED);
        }
    }

    @Override
    void block(long seconds) {
        blockedUntil = now + seconds * Nanos.SECOND;
    }

    @Override
    void redeclare(Plan plan) {
        send(state -> new TaskEvent.Declared(declarationOf(plan)));
    }

    @Override
    void restart(long time, Plan plan) {
        if (attemptEnd != Nanos.NEVER) {
            endAttempt(true);
        }
        send(state -> Signal.TIME_PASSED);
        now = time;
        blockedUntil = 0;
        row.deploy((time - START) / Nanos.SECOND, declarationOf(plan));
        send(state -> Signal.TIME_PASSED);
    }

    @Override
    FireCounts fires() {
        row.sendFor(Moment.at(now), state -> Signal.TIME_PASSED);
        return row.open().record().fires();
    }

    @Override
    long seed() {
        return SEED;
    }

    private long nextEvent() {
        return attemptEnd != Nanos.NEVER ? attemptEnd : Math.max(now, Math.max(wakeAt, blockedUntil));
    }

    private void endAttempt(boolean cutOff) {
        attemptEnd = Nanos.NEVER;
        send(state -> new TaskEvent.AttemptEnded(state.openRun(), result, cutOff));
    }

    private Effects send(Function<TaskState, TaskEvent> event) {
        Effects effects = row.sendFor(Moment.at(now), event);
        effects.entries().forEach(this::hear);
        wakeAt = effects.wakeAt();
        attemptEnd = effects.interrupts() && attemptEnd != Nanos.NEVER ? now : attemptEnd;
        AttemptStart start = effects.start();
        if (start != null) {
            int index = starts.size();
            starts.add(new Model.Start(now, Nanos.sinceEpoch(start.due()), start.number(), start.manual()));
            boolean timesOut = features.timesOut(index);
            attemptEnd = now + (timesOut ? features.timeout : features.duration(index)) * Nanos.SECOND;
            result = timesOut || features.fails(index)
                    ? AttemptResult.failed(timesOut ? Outcome.TIMEOUT : Outcome.FAILURE, null)
                    : features.reportsFailure(index)
                            ? new AttemptResult(Outcome.FAILURE, null, true, false)
                            : AttemptResult.SUCCESS;
        }
        return effects;
    }
}
