package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.engine;
import static dev.punctual.spring.wiring.Contexts.names;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.next;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.PunctualExecutor;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.TaskControl;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Tasks on schedulers that are not the main one. */
@ExtendWith(OutputCaptureExtension.class)
class WatchingTest {

    private final VirtualTime time = VirtualTime.create();

    /** Spring's scheduler, with Spring's rules for triggers, on one thread in virtual time. */
    private ApplicationContextRunner onOwnScheduler() {
        return punctual()
                .withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()))
                .withBean("mine", TaskScheduler.class, () -> {
                    ConcurrentTaskScheduler scheduler = new ConcurrentTaskScheduler(
                            PunctualExecutor.builder().virtualTime(time).build());
                    scheduler.setClock(time.clock());
                    return scheduler;
                })
                // Spring's router would take initial delays from the system's clock.
                .withBean(OnMine.class);
    }

    @Test
    void aBlockerOnTheApplicationsSchedulerIsBlamedForMissesThatAreCountedLive(CapturedOutput output) {
        onOwnScheduler().withBean("jobs", SlowAndSteady.class).run(context -> {
            time.advance(ofMillis(7_200));
            assertThat(snapshot(context, "jobs.beat").fires().missed(MissReason.STARVED))
                    .isPositive();
            time.advance(ofSeconds(5));

            TaskSnapshot beat = snapshot(context, "jobs.beat");
            assertThat(beat.fires().started())
                    .isEqualTo(context.getBean(Runs.class).count());
            assertThat(beat.fires().due()).isEqualTo(12);
            assertThat(beat.fires().missed(MissReason.STARVED))
                    .isEqualTo(5)
                    .isEqualTo(beat.fires().missed());
            assertThat(beat.blockedBy()).containsExactly("jobs.slow");
            assertThat(output).contains("give the scheduler bean 'mine' 2 threads");
        });
    }

    @Test
    void everyKindOfScheduleRunsAsOftenAsUnwatchedAndIsCounted() {
        List<Map<String, Integer>> counts = new ArrayList<>();
        for (boolean watched : List.of(false, true)) {
            new WatchingTest().countRuns(watched, counts);
        }
        assertThat(counts.get(1)).hasSize(5).isEqualTo(counts.get(0));
    }

    private void countRuns(boolean watched, List<Map<String, Integer>> counts) {
        onOwnScheduler()
                .withPropertyValues("scheduling.watch-other-schedulers=" + watched)
                .withBean("kinds", Kinds.class)
                .run(context -> {
                    time.advance(ofMillis(60_500));
                    Map<String, Integer> runs = context.getBean(Kinds.class).runs;
                    counts.add(Map.copyOf(runs));
                    if (!watched) {
                        assertThat(context).doesNotHaveBean(TaskControl.class);
                        return;
                    }
                    runs.forEach((name, count) -> {
                        FireCounts fires = snapshot(context, name).fires();
                        assertThat(fires.started()).as(name).isEqualTo((long) count);
                        assertThat(fires.missed()).as(name).isZero();
                    });
                });
    }

    @Test
    void pauseResumeAndRunWorkForEveryKindAndRescheduleSaysWhyNot() {
        onOwnScheduler().withBean("kinds", Kinds.class).run(context -> {
            TaskControl control = context.getBean(TaskControl.class);
            Map<String, Integer> runs = context.getBean(Kinds.class).runs;
            List<String> repeating = List.of("kinds.cron", "kinds.rate", "kinds.delay", "kinds.configureTasks");
            time.advance(ofMillis(10_500));
            repeating.forEach(control::pause);
            Map<String, Integer> before = Map.copyOf(runs);
            time.advance(ofSeconds(20));
            assertThat(runs).isEqualTo(before);

            repeating.forEach(control::run);
            time.advance(ofMillis(100));
            repeating.forEach(name -> assertThat(runs.get(name)).as(name).isEqualTo(before.get(name) + 1));

            repeating.forEach(control::resume);
            time.advance(ofSeconds(20));
            for (String name : repeating) {
                TaskSnapshot task = snapshot(context, name);
                assertThat(runs.get(name))
                        .as(name)
                        .isGreaterThan(before.get(name) + 2)
                        .isEqualTo((int) task.fires().started() + 1);
                assertThat(task.fires().skipped()).as(name).isPositive();
                assertThat(task.fires().missed()).as(name).isZero();
            }
            assertThatIllegalStateException()
                    .isThrownBy(() -> engine(context)
                            .task("kinds.rate")
                            .orElseThrow()
                            .steer(TaskAction.reschedule("test", Schedule.fixedRate(HOUR))))
                    .withMessageContaining("'mine'");
        });
    }

    @Test
    void aTimeoutInterruptsTheRunAndNeedsNoWarning(CapturedOutput output) {
        onOwnScheduler()
                .withBean("jobs", SlowAndSteady.class)
                .withPropertyValues("scheduling.tasks.jobs.slow.timeout=500ms", "scheduling.defaults.max-silence=1h")
                .run(context -> {
                    time.advance(ofSeconds(10));
                    assertThat(snapshot(context, "jobs.slow").recentRuns())
                            .map(TaskSnapshot.Run::outcome)
                            .containsExactly(Outcome.TIMEOUT);
                    assertThat(snapshot(context, "jobs.beat").fires().missed()).isZero();
                    assertThat(output).doesNotContain("no effect");
                });
    }

    @Test
    void theSchedulerKeepsItsThreadsDecoratorAndErrorHandler() {
        BlockingQueue<String> events = new LinkedBlockingQueue<>();
        ThreadPoolTaskScheduler mine = new ThreadPoolTaskScheduler();
        mine.setPoolSize(3);
        mine.setErrorHandler(failure ->
                events.add(failure + " on " + Thread.currentThread().getName().substring(0, 5)));
        mine.setTaskDecorator(task -> () -> {
            events.add("decorated");
            task.run();
        });
        punctual()
                .withBean("mine", ThreadPoolTaskScheduler.class, () -> mine)
                .withBean("job", Fails.class)
                .run(context -> {
                    assertThat(context.getBean(TaskScheduler.class)).isSameAs(mine);
                    assertThat(List.of(next(events), next(events)))
                            .containsExactly("decorated", "java.io.IOException: no disk on mine-");
                    assertThat(snapshot(context, "job.tick").lastError())
                            .extracting(Failure::type)
                            .isEqualTo("java.io.IOException");
                    assertThat(placement(context, "job.tick")).isEqualTo(new Placement("mine", null, 3, true));
                });
    }

    @Test
    void onRealThreadsNoFireOfAFastTaskIsDroppedOrCountedTwice() {
        punctual()
                .withBean(ThreadPoolTaskScheduler.class)
                .withBean("job", Fast.class)
                .run(context -> {
                    context.getBean(Runs.class).await(300);
                    context.getBean(ThreadPoolTaskScheduler.class)
                            .getScheduledExecutor()
                            .shutdownNow();
                    eventually(() -> assertThat(Stream.of("job.tick", "job.tick-2", "job.tick-3")
                                    .mapToLong(name ->
                                            snapshot(context, name).fires().started())
                                    .sum())
                            .isEqualTo(context.getBean(Runs.class).count()));
                    assertThat(snapshot(context, "job.tick").fires().missed()).isZero();
                    assertThat(snapshot(context, "job.tick-2").fires().missed()).isZero();
                });
    }

    @Test
    void anExecutorBeanAndAConfigurersSchedulerAreWatchedToo() {
        ApplicationContextRunner runner = punctual().withBean("job", Runs.AtOnce.class);
        runner.withBean(
                        "pool",
                        ScheduledExecutorService.class,
                        () -> Executors.newScheduledThreadPool(2),
                        bean -> bean.setDestroyMethodName("shutdownNow"))
                .run(context -> assertRanOn(context, new Placement("pool", null, 2, true)));
        runner.withBean(ChoosesScheduler.class)
                .run(context -> assertRanOn(context, new Placement("schedulingConfigurer", null, 1, true)));
        runner.withBean("light", SimpleAsyncTaskScheduler.class)
                .run(context -> assertRanOn(context, new Placement("light", null, Integer.MAX_VALUE, true)));
    }

    @Test
    void aTaskThatIsCancelledIsFinishedAndMissesNothing() {
        onOwnScheduler().withBean("jobs", SlowAndSteady.class).run(context -> {
            context.getBean(ScheduledTaskHolder.class).getScheduledTasks().forEach(task -> task.cancel());
            time.advance(ofSeconds(10));
            assertThat(snapshot(context, "jobs.beat").state()).isEqualTo(TaskSnapshot.State.FINISHED);
            assertThat(snapshot(context, "jobs.beat").fires().due()).isZero();
        });
    }

    @Test
    void aWrapperAroundOurSchedulerDoesNotCountATaskTwice() {
        punctual().withBean("job", Runs.AtOnce.class).withBean(WrapsOurs.class).run(context -> {
            context.getBean(Runs.class).await();
            eventually(
                    () -> assertThat(snapshot(context, "job.tick").recentRuns()).hasSize(1));
            assertThat(snapshot(context, "job.tick").fires().due()).isOne();
            assertThat(placement(context, "job.tick").watched()).isFalse();
            assertThat(names(context)).containsExactly("job.tick");
        });
    }

    @Test
    void aSecondSchedulerOfOursIsInTheViewsAndCanBeSteered() {
        punctual()
                .withUserConfiguration(TwoOfOurs.class)
                .withBean("job", OnSecond.class)
                .run(context -> {
                    assertThat(context.getBean(Runs.class).await().getName()).startsWith("second-");
                    context.getBean(TaskControl.class).run("job.tick");
                    assertThat(context.getBean(Runs.class).await().getName()).startsWith("second-");
                    assertThat(context.getBean(TaskControl.class).names()).contains("job.tick");
                    assertThat(placement(context, "job.tick")).isEqualTo(new Placement("second", null, 2, false));
                    assertThat(engine(context).poolStats()).containsKey("second");
                });
    }

    private static void assertRanOn(ApplicationContext context, Placement expected) throws InterruptedException {
        context.getBean(Runs.class).await();
        assertThat(snapshot(context, "job.tick").fires().started()).isOne();
        assertThat(placement(context, "job.tick")).isEqualTo(expected);
    }

    private static Placement placement(ApplicationContext context, String task) {
        return engine(context).task(task).orElseThrow().placement();
    }

    static class SlowAndSteady extends Runs {
        @Scheduled(cron = "* * * * * *")
        void beat() {
            run();
        }

        @Scheduled(initialDelay = 2_100, fixedDelay = 3_600_000)
        void slow() throws InterruptedException {
            VirtualTime.sleep(ofSeconds(6));
        }
    }

    static class Kinds implements SchedulingConfigurer {

        final Map<String, Integer> runs = new ConcurrentHashMap<>();

        @Scheduled(cron = "*/2 * * * * *", zone = "Asia/Tokyo")
        void cron() {
            runs.merge("kinds.cron", 1, Integer::sum);
        }

        @Scheduled(fixedRate = 3_000)
        void rate() {
            runs.merge("kinds.rate", 1, Integer::sum);
        }

        @Scheduled(fixedDelay = 4_000)
        void delay() {
            runs.merge("kinds.delay", 1, Integer::sum);
        }

        @Scheduled(initialDelay = 1_000)
        void once() {
            runs.merge("kinds.once", 1, Integer::sum);
        }

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addTriggerTask(
                    () -> runs.merge("kinds.configureTasks", 1, Integer::sum), new PeriodicTrigger(ofSeconds(5)));
        }
    }

    static class Fast extends Runs {
        @Scheduled(fixedRate = 1)
        @Scheduled(fixedDelay = 1)
        @Scheduled(cron = "* * * * * *")
        void tick() {
            run();
        }
    }

    static class Fails {
        @Scheduled(fixedRateString = "1h")
        void tick() throws IOException {
            throw new IOException("no disk");
        }
    }

    record OnMine(TaskScheduler mine) implements SchedulingConfigurer {
        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.setTaskScheduler(mine);
        }
    }

    record WrapsOurs(TaskScheduler ours) implements SchedulingConfigurer {
        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.setScheduler(new TaskSchedulerRouter() {
                @Override
                protected TaskScheduler determineTargetScheduler(Runnable task) {
                    return ours;
                }
            });
        }
    }

    static class TwoOfOurs {
        @Bean
        PunctualTaskScheduler taskScheduler(PunctualTaskSchedulerBuilder builder) {
            return builder.build();
        }

        @Bean
        PunctualTaskScheduler second(PunctualTaskSchedulerBuilder builder) {
            return builder.threadNamePrefix("second-").poolSize(2).build();
        }
    }

    static class OnSecond extends Runs {
        @Scheduled(fixedRateString = "1h", scheduler = "second")
        void tick() {
            run();
        }
    }
}
