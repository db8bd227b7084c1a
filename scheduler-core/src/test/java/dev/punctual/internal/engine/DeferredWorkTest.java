package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Work that goes on after its call has returned, as that of an {@code @Async} or reactive method does. */
class DeferredWorkTest extends OnRig {

    private final List<Work.AttemptHandle> going = new ArrayList<>();
    private final Work deferring = attempt -> {
        attempt.defer();
        going.add(attempt);
    };

    @Test
    void runsOverlapHoldNoThreadAndEndWithTheirWork() {
        rig.add("task", rate(10), new Tuning().maxSilence(20), deferring);
        rig.add("other", cron(1), taking(0));
        rig.advance(25);
        assertThat(rig.starts("task")).containsExactly(0L, 10L, 20L);
        assertThat(rig.snapshot("task").running().due()).isEqualTo(START);
        assertThat(rig.snapshot("task").silenceExceeded()).isTrue();

        going.get(1).failed(new IllegalStateException("late"));
        going.get(1).defer().end();

        assertThat(rig.snapshot("task").recentRuns())
                .singleElement()
                .extracting(TaskSnapshot.Run::outcome, TaskSnapshot.Run::duration)
                .containsExactly(Outcome.FAILURE, seconds(15));
        assertThat(rig.snapshot("other").fires().missed()).isZero();
    }

    @Test
    void aTimeoutCancelsTheWork() {
        rig.add("task", rate(10), new Tuning().timeout(3), attempt -> attempt.onInterrupt(attempt.defer()::end));
        rig.advance(15);

        assertThat(rig.snapshot("task").recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.TIMEOUT, Outcome.TIMEOUT);
    }

    @Test
    void aRetryFollowsTheFailureOfTheWork() {
        rig.add("task", cron(60), new Tuning().retry(2, 5), deferring);
        rig.advance(62);
        going.get(0).failed(new IllegalStateException());
        going.get(0).defer().end();
        rig.advance(5);
        going.get(1).defer().end();

        assertThat(rig.starts("task")).containsExactly(60L, 67L);
        assertThat(rig.snapshot("task").recentRuns())
                .singleElement()
                .extracting(TaskSnapshot.Run::outcome, TaskSnapshot.Run::attempts)
                .containsExactly(Outcome.SUCCESS, 2);
    }

    @Test
    void theThreadThatDoesTheWorkHasTheFireAndCanBeFound() {
        rig.add("task", rate(10), deferring);
        rig.advance(0);

        Runnable leave = going.get(0).defer().enter();
        assertThat(CurrentFire.get().due()).isEqualTo(START);
        assertThat(rig.task("task").locate().orElseThrow().thread())
                .isEqualTo(Thread.currentThread().getName());
        leave.run();

        assertThat(CurrentFire.find()).isEmpty();
    }
}
