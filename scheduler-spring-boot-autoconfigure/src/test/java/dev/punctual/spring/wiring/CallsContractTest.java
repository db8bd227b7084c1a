package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.NOTHING;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.next;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** The calls of {@link TaskScheduler}, and their futures. */
@ExtendWith(OutputCaptureExtension.class)
class CallsContractTest {

    private final Runs runs = new Runs();

    private static void on(Contexts kind, ThrowingConsumer<TaskScheduler> test) {
        kind.runner().run(context -> test.accept(scheduler(context)));
    }

    @BothSchedulers
    void aOneTimeTaskRunsNoEarlierThanItsInstantAndCompletesItsFuture(Contexts kind) {
        on(kind, scheduler -> {
            AtomicReference<Instant> ran = new AtomicReference<>();
            Instant due = Instant.now().plusMillis(50);
            ScheduledFuture<?> future = scheduler.schedule(() -> ran.set(Instant.now()), due);
            assertThat(result(future)).isNull();
            assertThat(ran.get()).isAfter(due.minusMillis(1));
            assertThat(future.cancel(true)).isFalse();
        });
    }

    @BothSchedulers
    void tasksRunOnOneThreadThatIsNoDaemon(Contexts kind) {
        on(kind, scheduler -> {
            scheduler.schedule(runs, Instant.EPOCH);
            scheduler.schedule(runs, Instant.EPOCH);
            Thread thread = runs.await();
            assertThat(thread.getName()).isEqualTo("scheduling-1");
            assertThat(thread.isDaemon()).isFalse();
            assertThat(runs.await()).isSameAs(thread);
        });
    }

    @BothSchedulers
    void everyRepeatingCallRepeatsUntilItIsCancelled(Contexts kind) {
        List<BiFunction<TaskScheduler, Runnable, ScheduledFuture<?>>> calls = List.of(
                (scheduler, task) -> scheduler.scheduleAtFixedRate(task, SOON),
                (scheduler, task) -> scheduler.scheduleAtFixedRate(task, Instant.now(), SOON),
                (scheduler, task) -> scheduler.scheduleWithFixedDelay(task, SOON),
                (scheduler, task) -> scheduler.scheduleWithFixedDelay(task, Instant.now(), SOON),
                (scheduler, task) -> scheduler.schedule(task, new PeriodicTrigger(SOON)));
        on(kind, scheduler -> {
            for (var call : calls) {
                Runs repeated = new Runs();
                ScheduledFuture<?> future = call.apply(scheduler, repeated);
                repeated.await(3);
                result(scheduler.schedule(() -> future.cancel(false), Instant.EPOCH));
                int atCancel = repeated.count();
                result(scheduler.schedule(NOTHING, Instant.now().plus(SOON.multipliedBy(4))));
                assertThat(future.isCancelled()).isTrue();
                assertThat(repeated.count()).isEqualTo(atCancel);
            }
        });
    }

    @BothSchedulers
    void aFixedRateThatStartsInThePastMakesUpNothing(Contexts kind) {
        on(kind, scheduler -> {
            scheduler.scheduleAtFixedRate(runs, Instant.now().minus(Duration.ofDays(1)), HOUR);
            result(scheduler.schedule(NOTHING, Instant.now().plus(SOON)));
            assertThat(runs.count()).isOne();
        });
    }

    @BothSchedulers
    void aCronTriggerFires(Contexts kind) {
        on(kind, scheduler -> {
            scheduler.schedule(runs, new CronTrigger("* * * * * *"));
            assertThat(runs.await().getName()).startsWith("scheduling-");
        });
    }

    @BothSchedulers
    void theDelayOfAFutureFollowsTheNextFire(Contexts kind) {
        on(kind, scheduler -> {
            ScheduledFuture<?> hourly = scheduler.scheduleAtFixedRate(runs, HOUR);
            ScheduledFuture<?> tomorrow = scheduler.schedule(runs, Instant.now().plus(Duration.ofDays(1)));
            eventually(() -> assertThat(hourly.getDelay(TimeUnit.MINUTES)).isBetween(58L, 60L));
            assertThat(hourly.compareTo(tomorrow)).isNegative();
            assertThat(hourly.isDone()).isFalse();
        });
    }

    @BothSchedulers
    void aTriggerWithNoFirstFireGivesNoFuture(Contexts kind) {
        on(kind, scheduler -> {
            assertThat((Object) scheduler.schedule(runs, context -> null)).isNull();
            assertThat((Object) scheduler.schedule(runs, new CronTrigger("0 0 0 30 2 *")))
                    .isNull();
        });
    }

    @BothSchedulers
    void aTriggerIsAskedOnceARunAndToldOfTheLast(Contexts kind) {
        on(kind, scheduler -> {
            BlockingQueue<List<Instant>> asked = new LinkedBlockingQueue<>();
            Instant first = Instant.now().plus(SOON);
            ScheduledFuture<?> future = scheduler.schedule(runs, context -> {
                asked.add(Arrays.asList(
                        context.lastScheduledExecution(), context.lastActualExecution(), context.lastCompletion()));
                return context.lastCompletion() == null ? first : null;
            });
            assertThat(next(asked)).containsOnlyNulls();
            List<Instant> afterTheRun = next(asked);
            assertThat(afterTheRun.get(0)).isEqualTo(first);
            assertThat(afterTheRun.get(2)).isAfterOrEqualTo(afterTheRun.get(1));
            eventually(() -> assertThat(future.isDone()).isTrue());
            assertThat(asked).isEmpty();
            assertThat(runs.count()).isOne();
        });
    }

    @BothSchedulers
    void aPeriodOfZeroOrLessIsRefused(Contexts kind) {
        on(kind, scheduler -> {
            assertThatIllegalArgumentException().isThrownBy(() -> scheduler.scheduleAtFixedRate(runs, Duration.ZERO));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> scheduler.scheduleWithFixedDelay(runs, Duration.ofSeconds(-1)));
            assertThatIllegalArgumentException().isThrownBy(() -> scheduler.schedule(null, Instant.EPOCH));
        });
    }

    @BothSchedulers
    void instantsAtTheEndsOfTimeDoNotOverflow(Contexts kind) {
        on(kind, scheduler -> {
            result(scheduler.schedule(NOTHING, Instant.MIN));
            ScheduledFuture<?> never = scheduler.schedule(runs, Instant.MAX);
            result(scheduler.schedule(NOTHING, Instant.now().plus(SOON)));
            assertThat(never.getDelay(TimeUnit.DAYS)).isGreaterThan(100 * 365);
            assertThat(runs.count()).isZero();
        });
    }

    @BothSchedulers
    void cancelInterruptsARunOnlyIfAsked(Contexts kind) {
        on(kind, scheduler -> {
            for (boolean interrupt : List.of(false, true)) {
                Blocker blocker = new Blocker();
                ScheduledFuture<?> future = scheduler.schedule(blocker, Instant.EPOCH);
                blocker.awaitStart();
                assertThat(future.cancel(interrupt)).isTrue();
                if (!interrupt) {
                    blocker.release();
                }
                assertThat(blocker.endedByInterrupt()).isEqualTo(interrupt);
                assertThatExceptionOfType(CancellationException.class).isThrownBy(future::get);
            }
        });
    }

    @BothSchedulers
    void aRepeatingTaskThatThrowsAnErrorIsLoggedAndGoesOn(Contexts kind, CapturedOutput output) {
        on(kind, scheduler -> {
            scheduler.scheduleWithFixedDelay(runs.then(Runs.throwing(new LinkageError("no disk"))), SOON);
            runs.await(2);
            assertThat(output).contains("Unexpected error occurred in scheduled task", "no disk");
        });
    }

    @BothSchedulers
    void aOneTimeTaskThatThrowsIsLoggedOnceAndFailsItsFuture(Contexts kind, CapturedOutput output) {
        RuntimeException failure = new IllegalStateException("no network");
        on(
                kind,
                scheduler -> assertThatThrownBy(() -> result(scheduler.schedule(Runs.throwing(failure), Instant.EPOCH)))
                        .isInstanceOf(ExecutionException.class)
                        .hasCause(failure));
        assertThat(output).containsOnlyOnce("no network");
    }

    @BothSchedulers
    void anInterruptFlagDoesNotLeakIntoTheNextTask(Contexts kind) {
        on(kind, scheduler -> {
            Blocker gate = Blocker.runningOn(scheduler);
            CompletableFuture<Boolean> sawFlag = new CompletableFuture<>();
            scheduler.schedule(() -> Thread.currentThread().interrupt(), Instant.EPOCH);
            scheduler.schedule(() -> sawFlag.complete(Thread.interrupted()), Instant.EPOCH);
            gate.release();
            assertThat(result(sawFlag)).isFalse();
        });
    }

    @BothSchedulers
    void theClockIsTheSystemsAndThePhaseIsHalfway(Contexts kind) {
        on(kind, scheduler -> {
            assertThat(scheduler.getClock()).isEqualTo(Clock.systemDefaultZone());
            assertThat(((SmartLifecycle) scheduler).getPhase()).isEqualTo(Integer.MAX_VALUE / 2);
        });
    }
}
