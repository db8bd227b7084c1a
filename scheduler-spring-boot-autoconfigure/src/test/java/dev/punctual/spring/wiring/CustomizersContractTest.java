package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.customizing;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.next;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.ReflectionUtils;

/** What applications configure on Boot's scheduler. */
class CustomizersContractTest {

    private final Runs runs = new Runs();
    private final BlockingQueue<Throwable> handled = new LinkedBlockingQueue<>();

    @BothSchedulers
    void bootsPropertiesApply(Contexts kind) {
        kind.runner()
                .withPropertyValues(
                        "spring.task.scheduling.pool.size=2", "spring.task.scheduling.thread-name-prefix=job-")
                .run(context -> {
                    Blocker blocker = Blocker.runningOn(scheduler(context));
                    scheduler(context).schedule(runs, Instant.EPOCH);
                    assertThat(runs.await().getName()).isEqualTo("job-2");
                    blocker.release();
                });
    }

    @BothSchedulers
    void aCustomizerShapesTheThreadsAndWinsOverProperties(Contexts kind) {
        kind.runner()
                .withPropertyValues("spring.task.scheduling.thread-name-prefix=job-")
                .with(customizing(stock -> {
                    stock.setPoolSize(2);
                    stock.setThreadNamePrefix("custom-");
                    stock.setDaemon(true);
                    stock.setThreadPriority(3);
                    stock.setThreadGroupName("jobs");
                    stock.setPhase(7);
                }))
                .run(context -> {
                    Blocker.runningOn(scheduler(context));
                    assertThat(Blocker.runningOn(scheduler(context)).awaitStart())
                            .extracting(
                                    Thread::getName,
                                    Thread::isDaemon,
                                    Thread::getPriority,
                                    thread -> thread.getThreadGroup().getName())
                            .containsExactly("custom-2", true, 3, "jobs");
                    assertThat(((SmartLifecycle) scheduler(context)).getPhase()).isEqualTo(7);
                    ((DisposableBean) scheduler(context)).destroy();
                });
    }

    @BothSchedulers
    void aCustomizersThreadFactoryMakesTheThreads(Contexts kind) {
        kind.runner()
                .with(customizing(stock -> stock.setThreadFactory(new CustomizableThreadFactory("made-"))))
                .run(context -> {
                    scheduler(context).schedule(runs, Instant.EPOCH);
                    assertThat(runs.await().getName()).isEqualTo("made-1");
                });
    }

    @BothSchedulers
    void aCustomizersClockIsTheOneThatInstantsAreOn(Contexts kind) {
        Clock ahead = Clock.offset(Clock.system(ZoneId.of("Asia/Tokyo")), Duration.ofDays(2));
        kind.runner().with(customizing(stock -> stock.setClock(ahead))).run(context -> {
            assertThat(scheduler(context).getClock()).isSameAs(ahead);
            result(scheduler(context).schedule(runs, Instant.now().plus(Duration.ofDays(1))));
        });
    }

    @BothSchedulers
    void anApplicationsOwnBuilderApplies(Contexts kind) {
        kind.runner()
                .withBean(
                        ThreadPoolTaskSchedulerBuilder.class,
                        () -> new ThreadPoolTaskSchedulerBuilder().threadNamePrefix("built-"))
                .withBean(Runs.AtOnce.class)
                .run(context -> assertThat(context.getBean(Runs.class).await().getName())
                        .isEqualTo("built-1"));
    }

    @BothSchedulers
    void theErrorHandlerGetsACheckedExceptionUnwrappedAndSettlesIt(Contexts kind) {
        IOException failure = new IOException("disk");
        kind.runner()
                .with(customizing(stock -> stock.setErrorHandler(handled::add)))
                .run(context -> {
                    assertThat(result(scheduler(context).schedule(Runs.throwing(failure), Instant.EPOCH)))
                            .isNull();
                    assertThat(handled).containsExactly(failure);
                });
    }

    @BothSchedulers
    void aTaskThatBringsItsOwnErrorHandlerIsGivenNoSecond(Contexts kind) {
        Runnable task = TaskUtils.decorateTaskWithErrorHandler(
                Runs.throwing(new IllegalStateException()), ReflectionUtils::rethrowRuntimeException, false);
        kind.runner()
                .with(customizing(stock -> stock.setErrorHandler(handled::add)))
                .run(context -> {
                    assertThatThrownBy(() -> result(scheduler(context).schedule(task, Instant.EPOCH)))
                            .hasCauseInstanceOf(IllegalStateException.class);
                    assertThat(handled).isEmpty();
                });
    }

    @BothSchedulers
    void theDecoratorWrapsTheErrorHandlerAndSeesNoThrow(Contexts kind) {
        BlockingQueue<String> events = new LinkedBlockingQueue<>();
        TaskDecorator decorator = task -> () -> {
            events.add("before");
            task.run();
            events.add("after");
        };
        kind.runner()
                .withBean(TaskDecorator.class, () -> decorator)
                .with(customizing(stock -> stock.setErrorHandler(failure -> {
                    events.add("handled");
                    throw new IllegalStateException("from the handler");
                })))
                .run(context -> {
                    Future<?> future = scheduler(context).schedule(Runs.throwing(new Error()), Instant.EPOCH);
                    assertThat(List.of(next(events), next(events), next(events)))
                            .containsExactly("before", "handled", "after");
                    assertThatThrownBy(() -> result(future)).hasRootCauseMessage("from the handler");
                });
    }

    @BothSchedulers
    void theDecoratorCarriesTheCallersContextToEveryRun(Contexts kind) {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        AtomicInteger decorations = new AtomicInteger();
        TaskDecorator decorator = task -> {
            decorations.incrementAndGet();
            String captured = tenant.get();
            return () -> {
                tenant.set(captured);
                task.run();
                tenant.remove();
            };
        };
        kind.runner().withBean(TaskDecorator.class, () -> decorator).run(context -> {
            BlockingQueue<String> atFixedRate = new LinkedBlockingQueue<>();
            BlockingQueue<String> byTrigger = new LinkedBlockingQueue<>();
            tenant.set("acme");
            scheduler(context).scheduleAtFixedRate(() -> atFixedRate.add(tenant.get()), SOON);
            assertThat(List.of(next(atFixedRate), next(atFixedRate))).containsOnly("acme");
            assertThat(decorations).hasValue(1);

            scheduler(context).schedule(() -> byTrigger.add(tenant.get()), new PeriodicTrigger(SOON));
            assertThat(List.of(next(byTrigger), next(byTrigger), next(byTrigger)))
                    .containsOnly("acme");
            assertThat(decorations)
                    .as("a trigger's task is decorated for each run")
                    .hasValueGreaterThan(3);
        });
    }

    @BothSchedulers
    @EnabledForJreRange(min = JRE.JAVA_21)
    void withVirtualThreadsTheCustomizersOfThatSchedulerApply(Contexts kind) {
        RuntimeException failure = new IllegalStateException();
        kind.runner()
                .withPropertyValues("spring.threads.virtual.enabled=true")
                .withBean(SimpleAsyncTaskSchedulerCustomizer.class, () -> stock -> stock.setErrorHandler(handled::add))
                .with(customizing(stock -> stock.setThreadNamePrefix("ignored-")))
                .run(context -> {
                    scheduler(context).scheduleAtFixedRate(runs.then(Runs.throwing(failure)), HOUR);
                    Thread thread = runs.await();
                    assertThat(thread.getClass().getSimpleName()).isEqualTo("VirtualThread");
                    assertThat(thread.getName()).startsWith("scheduling-");
                    assertThat(next(handled)).isSameAs(failure);
                });
    }
}
