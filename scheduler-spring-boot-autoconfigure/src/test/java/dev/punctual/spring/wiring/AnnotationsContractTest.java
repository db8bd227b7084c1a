package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.actuate.autoconfigure.scheduling.ScheduledTasksObservabilityAutoConfiguration;
import org.springframework.boot.actuate.scheduling.ScheduledTasksEndpoint;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.TaskExecutionOutcome;
import org.springframework.scheduling.support.PeriodicTrigger;
import reactor.core.publisher.Mono;

/** {@code @Scheduled}, and what Spring builds around it. */
class AnnotationsContractTest {

    @BothSchedulers
    void everyFormRuns(Contexts kind) {
        kind.runner().withPropertyValues("every=5").withBean(Forms.class).run(context -> {
            Set<String> ran = context.getBean(Forms.class).ran;
            eventually(() -> assertThat(ran)
                    .containsExactlyInAnyOrder("cron", "rate", "delay", "once", "repeated", "composed", "reactive"));
        });
    }

    @BothSchedulers
    void aConfigurersTasksRun(Contexts kind) {
        Runs runs = new Runs();
        SchedulingConfigurer configurer = registrar -> {
            registrar.addFixedRateTask(runs, HOUR);
            registrar.addFixedDelayTask(runs, HOUR);
            registrar.addOneTimeTask(runs, SOON);
            registrar.addTriggerTask(runs, new PeriodicTrigger(HOUR));
            registrar.addCronTask(runs, "-");
        };
        kind.runner().withBean(SchedulingConfigurer.class, () -> configurer).run(context -> {
            runs.await(4);
            assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                    .hasSize(4);
        });
    }

    @BothSchedulers
    void aConfigurerThatRewrapsTheCronTasksDoesNotWakeADormantMethod(Contexts kind) {
        SchedulingConfigurer rewrapping = registrar -> registrar.setCronTasksList(registrar.getCronTaskList().stream()
                .map(task -> new CronTask(task.getRunnable(), task.getExpression()))
                .toList());
        kind.runner()
                .withBean(Dormant.class)
                .withBean(SchedulingConfigurer.class, () -> rewrapping)
                .run(context -> assertThat(
                                context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                        .allMatch(task -> task.nextExecution() == null));
    }

    @BothSchedulers
    void theScheduledTasksEndpointShowsEachLiveTaskWithItsLastAndNextRun(Contexts kind) {
        kind.runner().withBean(Runs.AtOnce.class).withBean(Dormant.class).run(context -> {
            var endpoint = new ScheduledTasksEndpoint(
                    context.getBeansOfType(ScheduledTaskHolder.class).values());
            assertThat(endpoint.scheduledTasks().getCron()).isEmpty();
            eventually(() -> assertThat(endpoint.scheduledTasks().getFixedRate())
                    .singleElement()
                    .satisfies(task -> {
                        assertThat(task.getRunnable().getTarget()).isEqualTo(Runs.AtOnce.class.getName() + ".tick");
                        assertThat(task.getLastExecution()).isNotNull();
                        assertThat(task.getLastExecution().getStatus()).isEqualTo(TaskExecutionOutcome.Status.SUCCESS);
                        assertThat(task.getNextExecution()).isNotNull();
                        assertThat(task.getNextExecution().getTime())
                                .isCloseTo(Instant.now().plus(HOUR), within(2, ChronoUnit.MINUTES));
                    }));
        });
    }

    @BothSchedulers
    void aRunIsInsideItsObservation(Contexts kind) {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(any -> true);
        kind.runner()
                .withConfiguration(AutoConfigurations.of(ScheduledTasksObservabilityAutoConfiguration.class))
                .withBean(ObservationRegistry.class, () -> registry)
                .withBean(Observed.class)
                .run(context -> {
                    Observation.Context seen = result(context.getBean(Observed.class).seen);
                    assertThat(seen.getName()).isEqualTo("tasks.scheduled.execution");
                    assertThat(seen.getLowCardinalityKeyValue("code.function").getValue())
                            .isEqualTo("look");
                });
    }

    @BothSchedulers
    void lazyInitialisationStillStartsScheduledBeans(Contexts kind) {
        kind.runner()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .withBean(Runs.AtOnce.class)
                .run(context -> {
                    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                            .hasSize(1);
                    assertThat(context.getBean(Runs.class).await().getName()).isEqualTo("scheduling-1");
                });
    }

    @BothSchedulers
    void anAsyncMethodRunsOnBootsApplicationExecutor(Contexts kind) {
        kind.runner()
                .withUserConfiguration(AsyncJob.Enabled.class)
                .withBean(AsyncJob.class)
                .run(context -> {
                    assertThat(context).hasBean("applicationTaskExecutor");
                    assertThat(context.getBean(AsyncJob.class).await().getName())
                            .startsWith("task-");
                });
    }

    @BothSchedulers
    void aQualifierChoosesAnotherScheduler(Contexts kind) {
        kind.runner()
                .withUserConfiguration(Qualified.class)
                .run(context -> assertThat(
                                context.getBean(Qualified.class).await().getName())
                        .isEqualTo("other-1"));
    }

    @BothSchedulers
    void eachPrototypeIsScheduledUntilItIsDestroyed(Contexts kind) {
        kind.runner()
                .withBean("job", Runs.AtOnce.class, Runs.AtOnce::new, definition -> definition.setScope("prototype"))
                .run(context -> {
                    Runs first = context.getBean(Runs.class);
                    Runs second = context.getBean(Runs.class);
                    first.await();
                    second.await();
                    context.getBeanFactory().destroyBean("job", first);
                    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                            .hasSize(1);
                });
    }

    @BothSchedulers
    void anAnnotationThatSpringRefusesStopsStartUp(Contexts kind) {
        kind.runner()
                .withBean(TwoSchedules.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContaining("Encountered invalid @Scheduled method 'both'"));
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Scheduled(fixedRate = 5)
    @interface Often {}

    static class Forms {
        final Set<String> ran = ConcurrentHashMap.newKeySet();

        @Scheduled(cron = "* * * * * ?", zone = "Europe/Berlin")
        void cron() {
            ran.add("cron");
        }

        @Scheduled(cron = "-")
        void dormant() {
            ran.add("dormant");
        }

        @Scheduled(fixedRateString = "${every}")
        void rate() {
            ran.add("rate");
        }

        @Scheduled(fixedDelayString = "PT0.005S", initialDelayString = "5ms")
        void delay() {
            ran.add("delay");
        }

        @Scheduled(initialDelay = 1)
        private void once() {
            ran.add("once");
        }

        @Scheduled(initialDelay = 1, timeUnit = TimeUnit.DAYS)
        @Scheduled(fixedRate = 5)
        void repeated() {
            ran.add("repeated");
        }

        @Often
        void composed() {
            ran.add("composed");
        }

        @Scheduled(fixedRate = 5)
        Mono<Void> reactive() {
            return Mono.fromRunnable(() -> ran.add("reactive"));
        }
    }

    static class Observed {
        final CompletableFuture<Observation.Context> seen = new CompletableFuture<>();
        private final ObservationRegistry registry;

        Observed(ObservationRegistry registry) {
            this.registry = registry;
        }

        @Scheduled(initialDelay = 0)
        void look() {
            seen.complete(registry.getCurrentObservation().getContext());
        }
    }

    static class Qualified extends Runs {
        @Bean
        static ThreadPoolTaskScheduler other() {
            return new ThreadPoolTaskScheduler();
        }

        @Scheduled(initialDelay = 0, scheduler = "other")
        void tick() {
            run();
        }
    }

    static class TwoSchedules {
        @Scheduled(fixedRate = 1, fixedDelay = 1)
        void both() {}
    }
}
