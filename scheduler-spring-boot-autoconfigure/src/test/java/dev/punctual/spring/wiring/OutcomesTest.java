package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.next;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.punctual.CurrentFire;
import dev.punctual.PunctualExecutor;
import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.TaskControl;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Methods whose work goes on after the call, on Punctual's scheduler and on a watched one. */
@ExtendWith(OutputCaptureExtension.class)
class OutcomesTest {

    private final VirtualTime time = VirtualTime.create();

    private ApplicationContextRunner inVirtualTime(String... settings) {
        return punctual()
                .withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()))
                .withPropertyValues(settings);
    }

    private ApplicationContextRunner async(int threads, String... settings) {
        return inVirtualTime(settings)
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean(
                        "taskExecutor",
                        Executor.class,
                        () -> PunctualExecutor.builder()
                                .poolSize(threads)
                                .virtualTime(time)
                                .build()::execute);
    }

    private static List<Outcome> outcomes(ApplicationContext context) {
        return snapshot(context, "job.tick").recentRuns().stream()
                .map(TaskSnapshot.Run::outcome)
                .toList();
    }

    @Test
    void anAsyncMethodThatFailsIsAFailureWithItsDurationAndItsHandlerHearsOfIt(CapturedOutput output) {
        async(1, "scheduling.tasks.job.tick.max-silence=2s")
                .withBean("job", AsyncFailure.class)
                .run(context -> {
                    time.advance(ofMillis(2_500));
                    TaskSnapshot task = snapshot(context, "job.tick");
                    assertThat(outcomes(context)).containsExactly(Outcome.FAILURE, Outcome.FAILURE, Outcome.FAILURE);
                    assertThat(task.recentRuns())
                            .map(TaskSnapshot.Run::duration)
                            .containsOnly(ofMillis(300));
                    assertThat(task.lastError()).extracting(Failure::message).isEqualTo("job.tick found no stock");
                    assertThat(task.silenceExceeded()).isTrue();
                    assertThat(output).contains("Unexpected exception occurred invoking async method");
                });
    }

    @Test
    void asyncRunsOverlapAsOnStockHoldNoThreadOfOursAndAreBlamedForNothing() {
        async(10)
                .withBean("job", AsyncSlow.class)
                .withBean("other", EverySecond.class)
                .run(context -> {
                    time.advance(ofMillis(6_500));
                    assertThat(snapshot(context, "job.tick").fires().started()).isEqualTo(7);
                    assertThat(outcomes(context)).containsExactly(Outcome.SUCCESS, Outcome.SUCCESS, Outcome.SUCCESS);
                    assertThat(snapshot(context, "other.tick").fires().started())
                            .isEqualTo(6);
                    assertThat(snapshot(context, "other.tick").blockedBy()).isEmpty();
                });
    }

    @Test
    void aTimeoutInterruptsAnAsyncRunOrKeepsItFromStarting() {
        async(1, "scheduling.tasks.job.tick.timeout=500ms")
                .withBean("job", AsyncSlow.class)
                .run(context -> {
                    time.advance(ofMillis(600));
                    assertThat(outcomes(context)).containsExactly(Outcome.TIMEOUT);

                    context.getBean("taskExecutor", Executor.class)
                            .execute(
                                    () -> assertThatNoException().isThrownBy(() -> VirtualTime.sleep(ofMillis(1_100))));
                    time.advance(ofMillis(1_300));
                    assertThat(outcomes(context)).containsExactly(Outcome.TIMEOUT, Outcome.TIMEOUT);
                    assertThat(context.getBean("job", Runs.class).count()).isOne();
                });
    }

    @Test
    void anAsyncMethodsFixedDelayCountsFromTheCallAsOnStock() {
        async(10).withBean("job", AsyncWithDelay.class).run(context -> {
            time.advance(ofMillis(3_500));
            assertThat(context.getBean(Runs.class).count()).isEqualTo(4);
            assertThat(outcomes(context)).isEmpty();
        });
    }

    @Test
    void anAsyncFailureIsRetried() {
        async(1, "scheduling.tasks.job.tick.retry.max-attempts=2", "scheduling.tasks.job.tick.retry.backoff=10ms")
                .withBean("job", AsyncFailure.class)
                .run(context -> {
                    time.advance(ofMillis(900));
                    assertThat(snapshot(context, "job.tick").recentRuns())
                            .map(TaskSnapshot.Run::attempts)
                            .containsExactly(2);
                });
    }

    @Test
    void aRunThatTheAsyncExecutorRejectsHasFailed() {
        inVirtualTime()
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean("taskExecutor", Executor.class, () -> task -> {
                    throw new RejectedExecutionException("full");
                })
                .withBean("job", AsyncSlow.class)
                .run(context -> {
                    time.advance(ofMillis(1_500));
                    assertThat(outcomes(context)).containsExactly(Outcome.FAILURE, Outcome.FAILURE);
                });
    }

    @Test
    void aCallOfTheAsyncMethodFromElsewhereIsNoRun() {
        async(2).withBean("job", AsyncSlow.class).run(context -> {
            context.getBean(TaskControl.class).pause("job.tick");
            context.getBean(AsyncSlow.class).tick();
            time.advance(ofSeconds(5));
            assertThat(context.getBean(Runs.class).count()).isOne();
            assertThat(outcomes(context)).isEmpty();
        });
    }

    @Test
    void aMonoThatFailsLaterIsAFailureWithItsDuration(CapturedOutput output) {
        inVirtualTime().withBean("job", AtFixedRate.class).run(context -> {
            time.advance(ofMillis(300));
            assertThat(snapshot(context, "job.tick").state()).isEqualTo(TaskSnapshot.State.RUNNING);
            next(context.getBean(Subscriptions.class).open).tryEmitError(new IOException("no route"));
            TaskSnapshot task = snapshot(context, "job.tick");
            assertThat(outcomes(context)).containsExactly(Outcome.FAILURE);
            assertThat(task.recentRuns().get(0).duration()).hasMillis(300);
            assertThat(task.lastError()).extracting(Failure::message).isEqualTo("no route");
            assertThat(output).containsOnlyOnce("Unexpected error occurred in scheduled reactive task");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimeoutCancelsAMonoOnAFixedDelaySoThatOneIsOpenAtATime(boolean watched) {
        punctual()
                .with(runner -> watched ? runner.withBean(ThreadPoolTaskScheduler.class) : runner)
                .withPropertyValues("scheduling.tasks.job.tick.timeout=20ms")
                .withBean("job", WithFixedDelay.class)
                .run(context -> {
                    eventually(() ->
                            assertThat(outcomes(context)).hasSizeGreaterThan(2).containsOnly(Outcome.TIMEOUT));
                    assertThat(context.getBean(Subscriptions.class).mostAtOnce).hasValue(1);
                });
    }

    @Test
    void aTimeoutCancelsAMonoAtAFixedRate() {
        inVirtualTime("scheduling.tasks.job.tick.timeout=500ms")
                .withBean("job", AtFixedRate.class)
                .run(context -> {
                    time.advance(ofMillis(2_600));
                    eventually(() -> assertThat(outcomes(context))
                            .containsExactly(Outcome.TIMEOUT, Outcome.TIMEOUT, Outcome.TIMEOUT));
                    assertThat(context.getBean(Subscriptions.class).active).hasValue(0);
                });
    }

    @Test
    void deferredWorkIsFollowedOnAWatchedSchedulerToo() {
        punctual()
                .withBean(ThreadPoolTaskScheduler.class)
                .withBean("job", AtFixedRate.class)
                .run(context -> {
                    next(context.getBean(Subscriptions.class).open).tryEmitError(new IOException("no route"));
                    eventually(() -> assertThat(outcomes(context)).containsExactly(Outcome.FAILURE));
                });
    }

    @BothSchedulers
    void closingTheContextCancelsASubscription(Contexts kind) {
        kind.runner().withBean("job", AtFixedRate.class).run(context -> {
            Subscriptions job = context.getBean(Subscriptions.class);
            next(job.open);
            context.close();
            assertThat(job.active).hasValue(0);
        });
    }

    @BothSchedulers
    void aBadAnnotationOnAReactiveMethodNamesThatMethod(Contexts kind) {
        kind.runner()
                .withBean(NoSchedule.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("invalid @Scheduled method 'poll'"));
    }

    static class AsyncFailure {
        @Async
        @Scheduled(fixedRate = 1_000)
        public void tick() throws InterruptedException {
            VirtualTime.sleep(ofMillis(300));
            throw new IllegalStateException(CurrentFire.get().taskName() + " found no stock");
        }
    }

    static class AsyncSlow extends Runs {
        @Async
        @Scheduled(fixedRate = 1_000)
        public void tick() throws InterruptedException {
            run();
            VirtualTime.sleep(ofSeconds(4));
        }
    }

    static class AsyncWithDelay extends Runs {
        @Async
        @Scheduled(fixedDelay = 1_000)
        public void tick() throws InterruptedException {
            run();
            VirtualTime.sleep(ofSeconds(4));
        }
    }

    static class EverySecond {
        @Scheduled(cron = "* * * * * *")
        void tick() {}
    }

    /** Makes a Mono that ends when the test says so. */
    static class Subscriptions {

        final BlockingQueue<Sinks.Empty<Void>> open = new LinkedBlockingQueue<>();
        final AtomicInteger active = new AtomicInteger();
        final AtomicInteger mostAtOnce = new AtomicInteger();

        Mono<Void> pending() {
            return Mono.defer(() -> {
                Sinks.Empty<Void> end = Sinks.empty();
                mostAtOnce.accumulateAndGet(active.incrementAndGet(), Math::max);
                open.add(end);
                return end.asMono().doFinally(signal -> active.decrementAndGet());
            });
        }
    }

    static class AtFixedRate extends Subscriptions {
        @Scheduled(fixedRate = 1_000)
        Mono<Void> tick() {
            return pending();
        }
    }

    static class WithFixedDelay extends Subscriptions {
        @Scheduled(fixedDelay = 1)
        Mono<Void> tick() {
            return pending();
        }
    }

    static class NoSchedule {
        @Scheduled
        Mono<Void> poll() {
            return Mono.empty();
        }
    }
}
