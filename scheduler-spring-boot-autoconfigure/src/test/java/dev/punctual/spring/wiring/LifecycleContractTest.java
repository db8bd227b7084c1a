package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.customizing;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.NOTHING;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Stop, start and close. */
class LifecycleContractTest {

    private final Runs runs = new Runs();

    /** Closes on another thread, and returns once the scheduler refuses work. */
    private static Future<?> beginClosing(ConfigurableApplicationContext context) {
        TaskScheduler scheduler = scheduler(context);
        Future<?> closed = CompletableFuture.runAsync(context::close, closing -> new Thread(closing).start());
        eventually(() -> assertThatExceptionOfType(TaskRejectedException.class)
                .isThrownBy(() ->
                        scheduler.scheduleAtFixedRate(NOTHING, Instant.now().plus(HOUR), HOUR)));
        return closed;
    }

    @BothSchedulers
    void aBeanMayUseTheSchedulerBeforeItIsStarted(Contexts kind) {
        kind.runner()
                .withUserConfiguration(EarlyUser.class)
                .run(context -> assertThat(context).hasNotFailed());
    }

    @BothSchedulers
    void stopWaitsForTheRunInProgressAndStartLosesNoOneTimeTask(Contexts kind) {
        kind.runner().run(context -> {
            SmartLifecycle lifecycle = (SmartLifecycle) scheduler(context);
            Blocker blocker = Blocker.runningOn(scheduler(context));
            CompletableFuture<Void> stopped = new CompletableFuture<>();
            lifecycle.stop(() -> stopped.complete(null));
            Future<?> waiting = scheduler(context).schedule(runs, Instant.EPOCH);
            assertThat(stopped).isNotDone();

            blocker.release();
            result(stopped);
            assertThat(lifecycle.isRunning()).isFalse();
            assertThat(runs.count()).isZero();

            context.start();
            result(waiting);
            assertThat(lifecycle.isRunning()).isTrue();
        });
    }

    @BothSchedulers
    void closeRejectsNewWorkLetsARunFinishAndLeavesNoThread(Contexts kind) {
        kind.runner().run(context -> {
            Blocker blocker = Blocker.runningOn(scheduler(context));
            Future<?> farOff = scheduler(context).schedule(runs, Instant.now().plus(HOUR));
            Future<?> closed = beginClosing(context);
            assertThat(closed).isNotDone();

            blocker.release();
            result(closed);
            assertThat(blocker.endedByInterrupt()).isFalse();
            assertThat(farOff).isCancelled();
            eventually(() -> assertThat(blocker.awaitStart().isAlive()).isFalse());
        });
    }

    @BothSchedulers
    void aLibraryCanCancelItsRunningTaskWithAnInterruptWhenItIsStopped(Contexts kind) {
        kind.runner().withBean(BlockedPoller.class).run(context -> {
            BlockedPoller poller = context.getBean(BlockedPoller.class);
            poller.poll.awaitStart();

            context.close();

            assertThat(poller.wasCancelled).isTrue();
            assertThat(poller.wasInterrupted).isTrue();
        });
    }

    @BothSchedulers
    void aRunThatOutlastsTheStopPhaseIsInterrupted(Contexts kind) {
        kind.runner()
                .withConfiguration(AutoConfigurations.of(LifecycleAutoConfiguration.class))
                .withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=50ms")
                .run(context -> {
                    Blocker blocker = Blocker.runningOn(scheduler(context));
                    context.close();
                    assertThat(blocker.endedByInterrupt()).isTrue();
                });
    }

    @BothSchedulers
    void awaitTerminationWaitsForTheRunWhenTheBeanIsDestroyed(Contexts kind) {
        kind.runner()
                .withPropertyValues(
                        "spring.task.scheduling.shutdown.await-termination=true",
                        "spring.task.scheduling.shutdown.await-termination-period=1h")
                .run(context -> {
                    Blocker blocker = Blocker.runningOn(scheduler(context));
                    Future<?> closed = beginClosing(context);
                    assertThat(closed).isNotDone();
                    blocker.release();
                    result(closed);
                    assertThat(blocker.endedByInterrupt()).isFalse();
                });
    }

    @BothSchedulers
    void awaitTerminationWithNoPeriodNeitherWaitsNorInterrupts(Contexts kind) {
        kind.runner()
                .withPropertyValues("spring.task.scheduling.shutdown.await-termination=true")
                .run(context -> {
                    Blocker blocker = Blocker.runningOn(scheduler(context));
                    context.close();
                    blocker.release();
                    assertThat(blocker.endedByInterrupt()).isFalse();
                });
    }

    @BothSchedulers
    void aCustomizerCanKeepTheSchedulerOpenWhileTheContextCloses(Contexts kind) {
        kind.runner()
                .with(customizing(stock -> stock.setAcceptTasksAfterContextClose(true)))
                .run(context -> {
                    TaskScheduler scheduler = scheduler(context);
                    context.addApplicationListener(event -> {
                        if (event instanceof ContextClosedEvent) {
                            assertThat((Future<?>) scheduler.schedule(runs, Instant.EPOCH))
                                    .succeedsWithin(Duration.ofSeconds(30));
                        }
                    });
                    context.close();
                    assertThat(runs.count()).isOne();
                });
    }

    @BothSchedulers
    void aCustomizerCanLetTasksGoOnAfterShutdown(Contexts kind) {
        kind.runner()
                .with(customizing(stock -> {
                    stock.setWaitForTasksToCompleteOnShutdown(true);
                    stock.setExecuteExistingDelayedTasksAfterShutdownPolicy(true);
                    stock.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
                }))
                .run(context -> {
                    Future<?> delayed =
                            scheduler(context).schedule(NOTHING, Instant.now().plusMillis(200));
                    Future<?> periodic = scheduler(context).scheduleWithFixedDelay(runs, SOON);
                    context.close();
                    result(delayed);
                    runs.await(runs.count() + 2);
                    assertThat(periodic.cancel(false)).isTrue();
                });
    }

    @BothSchedulers
    void closingAChildContextLeavesTheParentsSchedulerRunning(Contexts kind) {
        kind.runner().run(parent -> {
            kind.runner().withParent(parent).withBean(Runs.AtOnce.class).run(child -> {
                assertThat(child.containsLocalBean("taskScheduler")).isFalse();
                assertThat(child.getBean(Runs.class).await().getName()).isEqualTo("scheduling-1");
            });
            assertThat(result(scheduler(parent).schedule(runs, Instant.EPOCH))).isNull();
        });
    }

    static class EarlyUser {
        EarlyUser(ObjectProvider<TaskScheduler> scheduler) throws Exception {
            result(scheduler.getObject().schedule(NOTHING, Instant.EPOCH));
        }
    }

    /** Stops before the scheduler does, as Spring Integration's endpoints do. */
    static class BlockedPoller implements SmartLifecycle {
        final Blocker poll = new Blocker();
        volatile boolean wasCancelled;
        volatile boolean wasInterrupted;
        private final TaskScheduler scheduler;
        private volatile Future<?> polling;

        BlockedPoller(TaskScheduler scheduler) {
            this.scheduler = scheduler;
        }

        @Override
        public void start() {
            polling = scheduler.schedule(poll, new PeriodicTrigger(HOUR));
        }

        @Override
        public void stop() {
            wasCancelled = polling.cancel(true);
            polling = null;
            assertThatNoException().isThrownBy(() -> wasInterrupted = poll.endedByInterrupt());
        }

        @Override
        public boolean isRunning() {
            return polling != null;
        }
    }
}
