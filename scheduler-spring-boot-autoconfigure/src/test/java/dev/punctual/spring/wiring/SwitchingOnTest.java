package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.application;
import static dev.punctual.spring.wiring.Contexts.engine;
import static dev.punctual.spring.wiring.Contexts.names;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.NOTHING;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.TaskControl;
import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.OneTimeTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskExecutionOutcome;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Which scheduler there is, which tasks run, and what the log says of it. */
@ExtendWith(OutputCaptureExtension.class)
class SwitchingOnTest {

    private static final String WOKEN = "Punctual has switched scheduling on";
    private static final String OWN = "has a scheduler of its own";

    private final ApplicationContextRunner withJob = punctual().withBean("job", Runs.AtOnce.class);

    private static void assertNothingIsScheduled(ApplicationContext context) {
        assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                .isNotEmpty()
                .allSatisfy(task -> {
                    assertThat(task.nextExecution()).isNull();
                    assertThat(task.getTask().getLastExecutionOutcome().status())
                            .isEqualTo(TaskExecutionOutcome.Status.NONE);
                });
    }

    @Test
    void methodsRunWithoutEnableSchedulingAndOneLineListsThem(CapturedOutput output) {
        withJob.withBean("second", Runs.AtOnce.class)
                .withBean("dormant", Dormant.class)
                .run(context -> {
                    assertThat(context.getBean("job", Runs.class).await().getName())
                            .isEqualTo("scheduling-1");
                    assertThat(context).hasSingleBean(TaskScheduler.class).hasSingleBean(PunctualTaskScheduler.class);
                    assertThat(output).containsOnlyOnce(WOKEN).contains("now run: job.tick, second.tick.");
                });
    }

    @Test
    void anApplicationThatSwitchedSchedulingOnItselfIsToldNothing(CapturedOutput output) {
        Contexts.PUNCTUAL.runner().withBean("job", Runs.AtOnce.class).run(context -> {
            assertThat(names(context)).containsExactly("job.tick");
            assertThat(output).doesNotContain("Punctual");
        });
    }

    @Test
    void aConfigurersTaskThatIsWokenIsListedToo(CapturedOutput output) {
        punctual()
                .withBean(
                        SchedulingConfigurer.class,
                        () -> registrar -> registrar.addCronTask(new AdmissionTest.Labelled("audit"), "@daily"))
                .run(context -> assertThat(output).contains("now run: labelled."));
    }

    @Test
    void tasksThatComeAfterStartUpGetALineEachUpToALimit(CapturedOutput output) {
        AtomicReference<ScheduledTaskRegistrar> kept = new AtomicReference<>();
        punctual().withBean(SchedulingConfigurer.class, () -> kept::set).run(context -> {
            for (int task = 0; task < 100; task++) {
                kept.get().scheduleOneTimeTask(new OneTimeTask(new AdmissionTest.Labelled("t" + task / 2), HOUR));
            }
            assertThat(output)
                    .containsOnlyOnce("label=t0]")
                    .contains("label=t19]")
                    .doesNotContain("label=t20]");
        });
    }

    @Test
    void aLongListOfTasksIsCutShort(CapturedOutput output) {
        ApplicationContextRunner runner = punctual();
        for (int bean = 0; bean < 103; bean++) {
            runner = runner.withBean("job" + bean, Runs.AtOnce.class);
        }
        runner.run(context -> assertThat(output).containsOnlyOnce(WOKEN).contains(".tick and 3 more."));
    }

    @Test
    void withNoTaskThatCanFireNoThreadIsStarted(CapturedOutput output) {
        punctual()
                .withPropertyValues("scheduling.thread-name-prefix=unused-", "scheduling.tasks.job.tick.enabled=false")
                .withBean("job", Runs.AtOnce.class)
                .withBean(Dormant.class)
                .run(context -> {
                    assertThat(Thread.getAllStackTraces().keySet())
                            .noneMatch(thread -> thread.getName().startsWith("unused-") && !thread.isDaemon());
                    assertThat(output).doesNotContain(WOKEN);
                });
    }

    @Test
    void anApplicationsOwnTaskSchedulerWins(CapturedOutput output) {
        withJob.withBean("mine", ThreadPoolTaskScheduler.class).run(context -> {
            assertThat(context).doesNotHaveBean(PunctualTaskScheduler.class).hasSingleBean(TaskControl.class);
            assertThat(context.getBean(Runs.class).await().getName()).isEqualTo("mine-1");
            assertThat(output).containsOnlyOnce(OWN + " (bean 'mine')").doesNotContain("WARN", "does not see them");
        });
    }

    @Test
    void anApplicationsOwnScheduledExecutorWins(CapturedOutput output) {
        withJob.withBean(
                        "mine",
                        ScheduledExecutorService.class,
                        () -> Executors.newScheduledThreadPool(1, new CustomizableThreadFactory("mine-")),
                        bean -> bean.setDestroyMethodName("shutdownNow"))
                .run(context -> {
                    assertThat(context.getBean(Runs.class).await().getName()).isEqualTo("mine-1");
                    assertThat(output).containsOnlyOnce(OWN + " (bean 'mine')");
                });
    }

    @Test
    void anApplicationsOwnPunctualSchedulerGetsNamesSettingsAndViews(CapturedOutput output) {
        withJob.withUserConfiguration(OwnPunctual.class)
                .withPropertyValues("scheduling.pool.size=3", "scheduling.tasks.job.tick.timeout=1h")
                .run(context -> {
                    assertThat(context.getBean(Runs.class).await().getName()).startsWith("mine-");
                    assertThat(engine(context).settings().pool().size()).isEqualTo(3);
                    assertThat(snapshot(context, "job.tick").settings().timeout())
                            .isEqualTo(HOUR);
                    assertThat(output).doesNotContain(OWN);
                });
    }

    @Test
    void theBrokersSchedulerNeitherDisplacesOursNorMakesInjectionAmbiguous() {
        withJob.withBean("messageBrokerTaskScheduler", ThreadPoolTaskScheduler.class)
                .run(context -> {
                    assertThat(context.getBean(Runs.class).await().getName()).isEqualTo("scheduling-1");
                    assertThat(context.getBean(TaskScheduler.class)).isInstanceOf(PunctualTaskScheduler.class);
                });
    }

    @Test
    void switchedOffNoMethodOrConfigurerTaskRunsButADirectCallDoes(CapturedOutput output) {
        Runs configured = new Runs();
        withJob.withBean(SchedulingConfigurer.class, () -> registrar -> {
                    registrar.addFixedRateTask(configured, HOUR);
                    registrar.addTriggerTask(configured, new PeriodicTrigger(HOUR));
                })
                .withPropertyValues("scheduling.enabled=false", "scheduling.tasks.job.tick.timeout=1h")
                .run(context -> {
                    result(scheduler(context).schedule(NOTHING, Instant.EPOCH));
                    result(context.getBean(PunctualTaskScheduler.class)
                            .named("direct")
                            .schedule(NOTHING, Instant.EPOCH));
                    assertNothingIsScheduled(context);
                    assertThat(output)
                            .containsOnlyOnce("scheduling.enabled is false")
                            .doesNotContain(WOKEN, "WARN");
                });
    }

    @Test
    void switchedOffABeanThatComesLateDoesNotRunEither() {
        punctual().withPropertyValues("scheduling.enabled=false").run(context -> {
            context.getAutowireCapableBeanFactory().createBean(Runs.AtOnce.class);
            result(scheduler(context).schedule(NOTHING, Instant.EPOCH));
            assertNothingIsScheduled(context);
        });
    }

    @Test
    void switchedOffHoldsUnderAnApplicationsOwnProcessor() {
        withJob.withBean(NamingTest.OwnProcessor.class)
                .withPropertyValues("scheduling.enabled=false")
                .run(context -> {
                    result(scheduler(context).schedule(NOTHING, Instant.EPOCH));
                    assertNothingIsScheduled(context);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.enabled", "scheduling.defaults.enabled", "scheduling.tasks.job.tick.enabled"})
    void disablingHoldsOnAnApplicationsOwnScheduler(String key, CapturedOutput output) {
        withJob.withBean(ThreadPoolTaskScheduler.class)
                .withBean(Dormant.class)
                .withPropertyValues(key + "=false")
                .run(context -> {
                    assertNothingIsScheduled(context);
                    assertThat(context.getBean(ThreadPoolTaskScheduler.class).getPoolSize())
                            .isZero();
                    assertThat(output).doesNotContain("WARN");
                });
    }

    @Test
    void aDormantMethodStaysDormantOnAnApplicationsOwnScheduler(CapturedOutput output) {
        punctual()
                .withBean(ThreadPoolTaskScheduler.class)
                .withBean("dormant", Dormant.class)
                .withPropertyValues("scheduling.tasks.dormant.tick.fixed-rate=1h")
                .run(context -> {
                    assertThat(context.getBean(ThreadPoolTaskScheduler.class).getPoolSize())
                            .isZero();
                    assertThat(output).contains("have no effect on them: dormant.tick.");
                });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tasks.job.tick.retry.max-attempts=2",
                "tasks.job.tick.fixed-rate=2h",
                "defaults.initial-delay=1h",
                "start-on=ready"
            })
    void settingsThatNeedOurQueueGetOneWarningOnAnotherScheduler(String setting, CapturedOutput output) {
        withJob.withBean(ChoosesScheduler.class)
                .withPropertyValues("scheduling." + setting)
                .run(context -> {
                    assertThat(context.getBean(Runs.class).await().getName()).isEqualTo("chosen-1");
                    assertThat(output).containsOnlyOnce("have no effect on them: job.tick.");
                });
    }

    @Test
    void unwatchedATaskOnAnotherSchedulerIsReportedAsUnseen(CapturedOutput output) {
        withJob.withBean(ChoosesScheduler.class)
                .withPropertyValues("scheduling.watch-other-schedulers=false", "scheduling.tasks.job.tick.timeout=1h")
                .run(context -> {
                    assertThat(names(context)).isEmpty();
                    assertThat(output)
                            .containsOnlyOnce("does not see them: job.tick.")
                            .containsOnlyOnce("have no effect on these tasks");
                });
    }

    @Test
    void startOnReadyHoldsMethodsUntilTheRunnersHaveRun() throws Exception {
        try (var context = application(WithRunner.class)
                .properties("scheduling.start-on=ready")
                .run()) {
            context.getBean(Runs.class).await();
            assertThat(context.getBean(WithRunner.class).runsSeen).isZero();
        }
    }

    @Test
    void byDefaultMethodsBeginBeforeTheRunners() {
        try (var context = application(WithRunner.class).run()) {
            assertThat(context.getBean(WithRunner.class).runsSeen).isOne();
        }
    }

    @Test
    void settingsForATaskThatARunnerSchedulesAreNotCalledUnused(CapturedOutput output) {
        application(WithRunner.class)
                .properties("scheduling.tasks.from-runner.timeout=1h", "scheduling.tasks.nobody.timeout=1h")
                .run()
                .close();
        assertThat(output).contains("scheduling.tasks.nobody").doesNotContain("scheduling.tasks.from-runner");
    }

    @ParameterizedTest
    @ValueSource(classes = {InjectsByClass.class, LooksUpByClass.class})
    void askingForSpringsSchedulerByItsClassGetsAnAnalysisWithTheFix(Class<?> source, CapturedOutput output) {
        assertThatThrownBy(() -> application(source).run()).hasStackTraceContaining("ThreadPoolTaskScheduler");
        assertThat(output)
                .contains(
                        "APPLICATION FAILED TO START",
                        "requires a ThreadPoolTaskScheduler",
                        "to org.springframework.scheduling.TaskScheduler");
    }

    @Test
    void anotherMissingBeanKeepsBootsAnalysis(CapturedOutput output) {
        assertThatThrownBy(() -> application(InjectsAClock.class).run()).hasMessageContaining("java.time.Clock");
        assertThat(output).contains("Consider defining a bean").doesNotContain("PunctualTaskScheduler");
    }

    static class OwnPunctual {
        @Bean
        PunctualTaskScheduler mine(PunctualTaskSchedulerBuilder builder) {
            return builder.threadNamePrefix("mine-").build();
        }
    }

    static class WithRunner {
        volatile int runsSeen = -1;

        @Bean
        Runs.AtOnce job() {
            return new Runs.AtOnce();
        }

        /** Its task is queued behind any that is due, so those have run when it has. */
        @Bean
        ApplicationRunner runner(PunctualTaskScheduler scheduler, Runs job) {
            return arguments -> {
                result(scheduler.named("from-runner").schedule(NOTHING, Instant.EPOCH));
                runsSeen = job.count();
            };
        }
    }

    record InjectsByClass(ThreadPoolTaskScheduler scheduler) {}

    record InjectsAClock(Clock clock) {}

    static class LooksUpByClass {
        LooksUpByClass(ApplicationContext context) {
            context.getBean("taskScheduler", ThreadPoolTaskScheduler.class);
        }
    }
}
