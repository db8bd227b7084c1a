package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A reset or a trigger must never end a task in silence. */
class ResetTest extends OnRig {

    private static final Schedule.Trigger EVERY_TEN = (due, start, end) -> due.plusSeconds(10);

    @Test
    void aTriggersTaskGoesOnAfterARescheduleAndAResetDuringItsBackoff() {
        AtomicInteger attempts = new AtomicInteger();
        rig.add("task", Schedule.custom("x", START, EVERY_TEN), new Tuning().retry(2, 30), attempt -> {
            if (attempts.incrementAndGet() == 1) {
                throw new IllegalStateException();
            }
        });
        rig.advance(1);
        rig.reschedule("task", rate(100));
        rig.steer("task", Kind.RESET);
        rig.advance(29);
        assertThat(rig.snapshot("task").fires().waiting()).isZero();

        rig.advance(100);

        assertThat(rig.snapshot("task").state()).isEqualTo(State.SCHEDULED);
        assertThat(rig.starts("task")).endsWith(111L, 121L);
    }

    @Test
    void aTriggerThatThrowsAtAResetReachesTheCallerAndChangesNothing() {
        AtomicBoolean broken = new AtomicBoolean(true);
        rig.add(
                "task",
                Schedule.custom("x", START.plusSeconds(50), (due, start, end) -> {
                    if (broken.get()) {
                        throw new IllegalStateException("no calendar");
                    }
                    return due.plusSeconds(7);
                }),
                taking(0));
        rig.reschedule("task", rate(10));

        assertThatThrownBy(() -> rig.steer("task", Kind.RESET))
                .hasMessageContainingAll("Cannot reset task 'task'", "no calendar");
        rig.advance(10);
        broken.set(false);
        rig.steer("task", Kind.RESET);
        rig.advance(7);

        assertThat(rig.starts("task")).containsExactly(10L, 17L);
    }

    @Test
    void aOneTimeTaskThatIsResetAfterItsInstantRunsLate() {
        Future<?> future = rig.add("task", Schedule.ONCE, 50, new Tuning(), taking(0));
        rig.reschedule("task", cron(3_600));
        rig.advance(80);
        rig.steer("task", Kind.RESET);
        rig.advance(0);

        assertThat(rig.dues("task")).containsExactly(50L);
        assertThat(rig.snapshot("task").fires().due()).isOne();
        assertThat(future).isDone();
    }

    @Test
    void aTaskThatItsTriggerEndsSaysWhyAndFallsSilent() {
        rig.add(
                "task",
                Schedule.custom("x", START, (due, start, end) -> {
                    throw new IllegalStateException("no calendar");
                }),
                new Tuning().maxSilence(60),
                taking(0));
        rig.advance(61);

        assertThat(log).containsExactly("The trigger of task 'task' failed, so the task has ended.");
        assertThat(rig.snapshot("task").state()).isEqualTo(State.FINISHED);
        assertThat(rig.snapshot("task").endedBy().message()).isEqualTo("no calendar");
        assertThat(rig.snapshot("task").silenceExceeded()).isTrue();
    }

    @Test
    void aTriggerIsAskedAfterARunThatIsInterruptedInItsBackoff() {
        rig.add("task", Schedule.custom("x", START, EVERY_TEN), new Tuning().retry(2, 300), attempt -> {
            throw new IllegalStateException();
        });
        rig.advance(1);
        rig.steer("task", Kind.INTERRUPT);
        rig.advance(9);

        assertThat(rig.starts("task")).containsExactly(0L, 10L);
    }
}
