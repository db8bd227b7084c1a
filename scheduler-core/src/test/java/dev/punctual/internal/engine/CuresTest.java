package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.OVERRUN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.Waits;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import org.junit.jupiter.api.Test;

class CuresTest extends OnRig {

    private static final Work FAILING = attempt -> {
        throw new IllegalStateException("attempt " + CurrentFire.get().attempt());
    };

    @Test
    void aTimeoutInterruptsTheRunThatHoldsTheOnlyThread() {
        rig.add("slow", cron(100), new Tuning().timeout(3), taking(50));
        rig.add("heartbeat", cron(5), taking(1));
        rig.advance(150);

        assertThat(rig.snapshot("slow").recentRuns())
                .extracting(TaskSnapshot.Run::outcome, TaskSnapshot.Run::duration)
                .containsExactly(tuple(Outcome.TIMEOUT, seconds(3)));
        assertThat(rig.engine.cronMissed()).isZero();
        assertThat(rig.time.failures("heartbeat")).isEmpty();
    }

    @Test
    void aRunThatIgnoresItsInterruptIsReportedAndNotOverlapped() {
        rig = new Rig(4);
        rig.add("stubborn", cron(5), new Tuning().timeout(1), attempt -> {
            try {
                VirtualTime.sleep(seconds(60));
            } catch (InterruptedException ignored) {
                VirtualTime.sleep(seconds(11));
            }
        });
        rig.advance(19);

        assertThat(rig.starts("stubborn")).containsExactly(5L);
        assertThat(log).anyMatch(line -> line.contains("'stubborn' has ignored its interrupt"));
        assertThat(rig.snapshot("stubborn").lastError().type()).endsWith("TimeoutException");
    }

    @Test
    void theBackoffDoublesHoldsNoThreadAndCountsAsPartOfTheRun() {
        rig.add("flaky", cron(10), new Tuning().retry(4, 2), FAILING);
        rig.add("other", cron(1), taking(0));
        rig.advance(29);

        assertThat(rig.starts("flaky")).containsExactly(10L, 12L, 16L, 24L);
        assertThat(rig.dues("flaky")).containsOnly(10L);
        TaskSnapshot flaky = rig.snapshot("flaky");
        assertThat(flaky.fires().started()).isEqualTo(1);
        assertThat(flaky.fires().missed(OVERRUN)).isEqualTo(1);
        assertThat(flaky.retries()).isEqualTo(3);
        assertThat(flaky.lastError().message()).isEqualTo("attempt 4");
        assertThat(rig.snapshot("other").fires().missed()).isZero();
        assertThat(log).containsExactly("Task 'flaky' failed.");
    }

    @Test
    void aRunCancelledInItsBackoffEndsAndIsLogged() {
        ScheduledFuture<?> future = rig.add("flaky", rate(100), new Tuning().retry(3, 10), FAILING);
        rig.advance(5);
        future.cancel(false);
        rig.advance(100);

        assertThat(rig.starts("flaky")).containsExactly(0L);
        assertThat(rig.snapshot("flaky").state()).isEqualTo(State.FINISHED);
        assertThat(log).containsExactly("Task 'flaky' failed, and ended before its retry.");
    }

    @Test
    void jitterIsNoLatenessAndMovesNoLaterFire() {
        List<Long> lateness = new ArrayList<>();
        rig.engine.addListener(new EngineListener() {
            @Override
            public void started(String name, long latenessNanos) {
                lateness.add(latenessNanos);
            }
        });
        rig.add("task", cron(60), new Tuning().jitter(30), taking(1));
        rig.advance(60 * 50 + 31);

        assertThat(rig.dues("task")).hasSize(50).allMatch(due -> due % 60 == 0);
        List<Long> delays = rig.starts("task").stream().map(start -> start % 60).toList();
        assertThat(delays).allMatch(delay -> delay < 30).anyMatch(delay -> delay > 20);
        assertThat(delays).anyMatch(delay -> delay < 10);
        assertThat(lateness).hasSize(50).containsOnly(0L);
    }

    @Test
    void jitterLongerThanThePeriodLosesNoFire() {
        rig.add("task", cron(5), new Tuning().jitter(3_600), taking(0));
        rig.advance(504);

        assertThat(rig.snapshot("task").fires().missed()).isZero();
        assertThat(rig.dues("task")).hasSizeBetween(99, 100).isSorted();
    }

    @Test
    void aDedicatedThreadTakesTheBlockerOutOfThePoolAndEndsWithItsTask() {
        List<Thread> threads = new ArrayList<>();
        ScheduledFuture<?> slow = rig.add("slow", cron(100), new Tuning().dedicated(), attempt -> {
            threads.add(Thread.currentThread());
            VirtualTime.sleep(seconds(50));
        });
        rig.add("heartbeat", cron(5), taking(1));
        rig.advance(190);
        slow.cancel(false);
        rig.advance(0);

        assertThat(rig.engine.cronMissed()).isZero();
        assertThat(threads).singleElement().extracting(Thread::getName).isEqualTo("own-slow");
        Waits.until("the thread ends", () -> !threads.get(0).isAlive());
    }

    @Test
    void thePoolGrowsForAWaitingTaskAndShrinksAgain() {
        rig = new Rig(
                new PoolSettings(1, 3, Duration.ofMillis(100), seconds(60), Duration.ZERO, false, Thread::new),
                seconds(1));
        rig.block(10, 30);
        rig.add("heartbeat", cron(5), taking(1));

        rig.advance(30);
        assertThat(rig.engine.stats().size()).isEqualTo(2);
        rig.advance(200);
        assertThat(rig.engine.stats().size()).isEqualTo(1);
        assertThat(rig.engine.cronMissed()).isZero();
    }

    @Test
    void withAThreadForEachRunNothingStarvesAndNoTaskOverlapsItself() {
        int unbounded = Integer.MAX_VALUE;
        rig = new Rig(
                new PoolSettings(unbounded, unbounded, seconds(1), seconds(60), Duration.ZERO, true, Thread::new),
                seconds(1));
        rig.add("slow", rate(5), taking(20));
        rig.add("heartbeat", cron(5), taking(1));
        rig.advance(50);

        assertThat(rig.starts("slow")).containsExactly(0L, 20L, 40L);
        assertThat(rig.engine.cronMissed()).isZero();
    }
}
