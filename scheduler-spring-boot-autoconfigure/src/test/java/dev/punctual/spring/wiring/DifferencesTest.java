package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.customizing;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.ReflectionUtils;

/** Each test shows both sides of a difference that "Coming from stock Spring" lists. */
class DifferencesTest {

    private final Runs runs = new Runs();

    @BothSchedulers
    void onlyStockIsAnExecutor(Contexts kind) {
        kind.runner()
                .run(context ->
                        assertThat(scheduler(context) instanceof Executor).isEqualTo(kind == Contexts.STOCK));
    }

    @BothSchedulers
    void anErrorHandlerThatThrowsEndsOnlyStocksRepetition(Contexts kind) {
        kind.runner()
                .with(customizing(stock -> stock.setErrorHandler(ReflectionUtils::rethrowRuntimeException)))
                .run(context -> {
                    Runnable failing = runs.then(Runs.throwing(new IllegalStateException()));
                    Future<?> future = scheduler(context).scheduleWithFixedDelay(failing, SOON);
                    if (kind == Contexts.STOCK) {
                        assertThatExceptionOfType(ExecutionException.class).isThrownBy(() -> result(future));
                    } else {
                        runs.await(3);
                    }
                    assertThat(future.isDone()).isEqualTo(kind == Contexts.STOCK);
                });
    }

    @BothSchedulers
    void onlyStocksFutureOfATriggerCompletesWithEachRun(Contexts kind) {
        kind.runner().run(context -> {
            Future<?> future = scheduler(context).schedule(runs, new PeriodicTrigger(SOON));
            if (kind == Contexts.STOCK) {
                assertThat(result(future)).isNull();
            } else {
                assertThatExceptionOfType(TimeoutException.class)
                        .isThrownBy(() -> future.get(50, TimeUnit.MILLISECONDS));
            }
        });
    }

    @BothSchedulers
    void onlyStockMakesUpTheFixedRateFiresOfAStop(Contexts kind) {
        Duration period = Duration.ofMillis(20);
        kind.runner().run(context -> {
            Blocker gate = Blocker.runningOn(scheduler(context));
            ((SmartLifecycle) scheduler(context)).stop();
            Instant first = Instant.now().plus(period);
            scheduler(context).scheduleAtFixedRate(runs, first, period);
            AtomicInteger runsBeforeMarker = new AtomicInteger();
            Instant marker = first.plus(period.multipliedBy(10));
            Future<?> marked = scheduler(context).schedule(() -> runsBeforeMarker.set(runs.count()), marker);
            eventually(() -> assertThat(Instant.now()).isAfter(marker.plus(period)));

            ((SmartLifecycle) scheduler(context)).start();
            gate.release();
            result(marked);
            assertThat(runsBeforeMarker.get() >= 10).isEqualTo(kind == Contexts.STOCK);
        });
    }

    @BothSchedulers
    void onlyStockKeepsAFireThatIsStillAheadWhenItShutsDown(Contexts kind) {
        kind.runner()
                .withPropertyValues("spring.task.scheduling.shutdown.await-termination=true")
                .run(context -> {
                    TaskScheduler scheduler = scheduler(context);
                    Future<?> ahead = scheduler.schedule(runs, Instant.now().plus(HOUR));
                    context.close();
                    assertThat(ahead.isCancelled()).isEqualTo(kind == Contexts.PUNCTUAL);
                    if (scheduler instanceof ThreadPoolTaskScheduler stock) {
                        stock.getScheduledExecutor().shutdownNow();
                    }
                });
    }
}
