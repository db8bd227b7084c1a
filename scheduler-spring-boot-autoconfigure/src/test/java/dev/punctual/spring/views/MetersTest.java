package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.config.Logged;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.task.TaskExecutorMetricsAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

class MetersTest {

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final ApplicationContextRunner runner = App.runner()
            .withBean(MeterRegistry.class, () -> registry)
            .withConfiguration(AutoConfigurations.of(MetricsAutoConfiguration.class))
            .withPropertyValues("management.metrics.use-global-registry=false");
    private final ApplicationContextRunner shop = runner.withBean(Shop.class);

    @Test
    void aTasksMetersExistBeforeItHasRun() {
        shop.run(context -> {
            new App(context).time().advance(ofSeconds(3));

            assertThat(registry.get("scheduling.task.missed")
                            .tag("task", REPORT)
                            .functionCounters())
                    .extracting(counter -> counter.getId().getTag("reason"))
                    .containsExactlyInAnyOrder("starved", "overrun", "stalled", "downtime");
            assertThat(registry.get("scheduling.task.runs").tag("task", REPORT).timers())
                    .extracting(timer -> timer.getId().getTag("outcome"))
                    .containsExactlyInAnyOrder("success", "failure", "timeout", "crashed");
            assertThat(timer("scheduling.task.lateness", "task", REPORT).count())
                    .isZero();
            assertThat(value("scheduling.task.blocking", "task", REPORT)).isZero();
            assertThat(value("scheduling.task.silence", "task", REPORT)).isEqualTo(3);
        });
    }

    @Test
    void theLossShowsWhileTheBlockerStillRuns() {
        shop.withPropertyValues("scheduling.tasks.heartbeat.send.max-silence=1m")
                .run(context -> {
                    new App(context).time().advanceTo(Shop.DURING_THE_REPORT);

                    assertThat(value("scheduling.cron.missed")).isEqualTo(12);
                    assertThat(starved(HEARTBEAT)).isEqualTo(12);
                    assertThat(value("scheduling.queue.depth")).isEqualTo(2);
                    assertThat(value("scheduling.queue.overdue")).isEqualTo(1);
                    assertThat(value("scheduling.queue.lag")).isEqualTo(62);
                    assertThat(value("scheduling.pool.size")).isEqualTo(1);
                    assertThat(value("scheduling.pool.active")).isEqualTo(1);
                    assertThat(value("scheduling.task.blocking", "task", REPORT))
                            .isEqualTo(62);
                    assertThat(value("scheduling.task.silence", "task", HEARTBEAT))
                            .isEqualTo(66);
                    assertThat(value("scheduling.task.silence.exceeded", "task", HEARTBEAT))
                            .isEqualTo(1);
                    assertThat(value("scheduling.task.silence.exceeded", "task", REPORT))
                            .isZero();
                });
    }

    @Test
    void afterwardsTheMetersHoldExactlyWhatWasLost() {
        shop.run(context -> {
            new App(context).time().advanceTo(Shop.AFTER_THE_REPORT);

            assertThat(value("scheduling.cron.missed")).isEqualTo(60);
            assertThat(starved(HEARTBEAT)).isEqualTo(60);
            assertThat(value("scheduling.queue.lag")).isZero();
            assertThat(value("scheduling.task.blocking", "task", REPORT)).isEqualTo(300);
            assertThat(timer("scheduling.task.lateness", "task", HEARTBEAT).totalTime(SECONDS))
                    .isEqualTo(300);
            assertThat(runs(REPORT, "success").totalTime(SECONDS)).isEqualTo(300);
            assertThat(runs(HEARTBEAT, "success").count()).isEqualTo(28);
            assertThat(runs(EXPORT, "failure").count()).isEqualTo(1);
        });
    }

    @Test
    void theExecutorMetersAreThoseThatBootGivesItsOwnScheduler() {
        MeterRegistry stock = new SimpleMeterRegistry();
        new ExecutorServiceMetrics(new ScheduledThreadPoolExecutor(1), "taskScheduler", List.of()).bindTo(stock);

        shop.withPropertyValues("scheduling.pool.size=2", "scheduling.pool.max-size=4")
                .run(context -> {
                    new App(context).time().advanceTo(Shop.DURING_THE_REPORT);

                    assertThat(executorMeters(registry)).hasSize(7).isEqualTo(executorMeters(stock));
                    assertThat(value("executor.active")).isEqualTo(1);
                    assertThat(value("executor.queued")).isEqualTo(2);
                    assertThat(value("executor.completed")).isEqualTo(37);
                    assertThat(value("executor.pool.core")).isEqualTo(2);
                    assertThat(value("executor.pool.max")).isEqualTo(4);
                });
    }

    @Test
    void aNamedPoolHasExecutorMetersOfItsOwn() {
        shop.withPropertyValues("scheduling.pools.heavy.size=3", "scheduling.tasks.report.build.pool=heavy")
                .run(context -> {
                    new App(context).time().advanceTo(Shop.DURING_THE_REPORT);

                    assertThat(executorMeters(registry))
                            .filteredOn(id -> id.contains("scheduling.heavy"))
                            .hasSize(7);
                    assertThat(value("executor.active", "name", "scheduling.heavy"))
                            .isEqualTo(1);
                    assertThat(value("executor.pool.core", "name", "scheduling.heavy"))
                            .isEqualTo(3);
                    assertThat(value("executor.active", "name", "taskScheduler"))
                            .isZero();
                });
    }

    @Test
    void theQueueGaugesShowATaskThatWaitsOnASecondScheduler() {
        runner.withBean("taskScheduler", PunctualTaskScheduler.class)
                .withBean("reports", PunctualTaskScheduler.class)
                .run(context -> {
                    PunctualTaskScheduler reports = context.getBean("reports", PunctualTaskScheduler.class);
                    reports.named("blocker").scheduleWithFixedDelay(MetersTest::hang, ofHours(1));
                    reports.named("victim").scheduleAtFixedRate(() -> {}, ofSeconds(5));
                    new App(context).time().advance(ofSeconds(90));

                    assertThat(starved("victim")).isZero();
                    assertThat(value("scheduling.queue.lag")).isEqualTo(90);
                    assertThat(value("scheduling.queue.overdue")).isEqualTo(1);
                });
    }

    @Test
    void aWatchedSchedulerKeepsBootsMetersAndOurIdlePoolReportsNothing() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        PunctualAutoConfiguration.class,
                        MetricsAutoConfiguration.class,
                        TaskExecutorMetricsAutoConfiguration.class))
                .withBean(MeterRegistry.class, () -> registry)
                .withBean(
                        "taskScheduler",
                        ThreadPoolTaskScheduler.class,
                        () -> new ThreadPoolTaskSchedulerBuilder().poolSize(7).build())
                .withPropertyValues("management.metrics.use-global-registry=false")
                .run(context -> {
                    assertThat(value("executor.pool.core", "name", "taskScheduler"))
                            .isEqualTo(7);
                    assertThat(value("scheduling.cron.missed")).isZero();
                    assertThat(registry.find("scheduling.queue.lag").meter()).isNull();
                });
    }

    @Test
    void pastAThousandNamesTheRestShareOneTagWithOneWarning() {
        runner.run(context -> {
            App app = new App(context);
            List<String> warnings = Logged.warningsDuring(() -> app.addTenants(1_003));
            app.time().advance(ofHours(1));

            assertThat(registry.get("scheduling.task.lateness").timers()).hasSize(1_001);
            assertThat(runs("tenant-00999", "success").count()).isEqualTo(1);
            assertThat(runs("other", "success").count()).isEqualTo(3);
            assertThat(warnings).singleElement().asString().contains("'tenant-01000'", "task=other");
        });
    }

    @Test
    void aCounterDoesNotGoDownWhenItsTaskIsForgotten() {
        shop.run(context -> {
            App app = new App(context);
            ScheduledFuture<?> victim = app.named("victim").schedule(() -> {}, new CronTrigger("30 * * * * *"));
            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            victim.cancel(false);
            for (int index = 0; index < 1_000; index++) {
                app.named("brief-" + index).schedule(() -> {}, app.time().now());
            }
            app.time().advance(ofSeconds(1));

            assertThat(app.control().names()).doesNotContain("victim");
            assertThat(starved("victim")).isEqualTo(4);
            assertThat(value("scheduling.task.silence", "task", "victim")).isNaN();
        });
    }

    @ParameterizedTest
    @CsvSource({"scheduling., false", "scheduling.task.missed, false", "scheduling., true"})
    void tasksThatAFilterGivesOneTagAddUp(String filtered, boolean behindAComposite) {
        MeterFilter oneTag = MeterFilter.replaceTagValues("task", name -> "all");
        MeterFilter filter = new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                return id.getName().startsWith(filtered) ? oneTag.map(id) : id;
            }
        };
        (behindAComposite ? shop.withBean("second", MeterRegistry.class, SimpleMeterRegistry::new) : shop)
                .withBean(MeterFilter.class, () -> filter)
                .withConfiguration(AutoConfigurations.of(CompositeMeterRegistryAutoConfiguration.class))
                .run(context -> {
                    App app = new App(context);
                    app.named("minutely").schedule(() -> {}, new CronTrigger("30 * * * * *"));
                    app.time().advanceTo(Shop.AFTER_THE_REPORT);

                    assertThat(starved("all")).isEqualTo(60 + 4);
                });
    }

    @Test
    void aFilterThatThrowsStopsNoTask() {
        registry.config().meterFilter(MeterFilter.denyUnless(id -> {
            if (HEARTBEAT.equals(id.getTag("task"))) {
                throw new IllegalStateException("a broken filter");
            }
            return true;
        }));

        shop.run(context -> {
            App app = new App(context);
            app.time().advance(ofSeconds(12));

            assertThat(app.control().status(HEARTBEAT).recentRuns()).hasSize(2);
        });
    }

    private static void hang() {
        try {
            VirtualTime.sleep(ofHours(1));
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private double starved(String task) {
        return value("scheduling.task.missed", "task", task, "reason", "starved");
    }

    private double value(String name, String... tags) {
        return registry.get(name).tags(tags).meter().measure().iterator().next().getValue();
    }

    private Timer runs(String task, String outcome) {
        return timer("scheduling.task.runs", "task", task, "outcome", outcome);
    }

    private Timer timer(String name, String... tags) {
        return registry.get(name).tags(tags).timer();
    }

    private static List<String> executorMeters(MeterRegistry registry) {
        return registry.getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getName().startsWith("executor."))
                .map(id -> id.getName() + id.getTags() + id.getType() + id.getBaseUnit())
                .sorted()
                .toList();
    }
}
