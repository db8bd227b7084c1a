package com.example.renamed;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.config.InvalidSettingException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.context.annotation.Scope;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.stereotype.Component;

/** Settings under a name that no task has. The package is the application's, since it is searched for such names. */
class RenamedTasksTest {

    private final SalesReport report = new SalesReport();

    @ParameterizedTest
    @CsvSource({
        "salesReport.create.scope=cluster, salesReport.build",
        "salesReport.create.enabled=false, salesReport.build",
        "sales-report.create.enabled=off, salesReport.build",
        "oldReport.build.enabled=false, salesReport.build",
        "saleReport.built.scope=cluster, salesReport.build",
        "mailer.send.enabled=false, newsletter",
        "mailer.post.enabled=false, newsletter",
        "newsleter.enabled=false, newsletter",
        "mailer.remind.scope=cluster, reminder"
    })
    void aNameThatWasPlausiblyAnotherTasksStopsStartUp(String setting, String task) {
        assertThatThrownBy(() -> start(setting).close())
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContaining("scheduling.tasks." + setting.substring(0, setting.indexOf('=')))
                .hasMessageContaining("'" + task + "'");
    }

    @Test
    void theRenamedTaskDoesNotRunBeforeStartUpStops() {
        assertThatThrownBy(() -> start("salesReport.create.enabled=false").close())
                .isInstanceOf(InvalidSettingException.class);

        assertThat(report.built.getCount()).isOne();
    }

    @Test
    void norDoesAKeyOfARenamedMethod() {
        assertThatThrownBy(() -> start("mailer.remind.enabled=false").close())
                .isInstanceOf(InvalidSettingException.class);
        assertThat(report.reminded.getCount()).isOne();
    }

    @Test
    void norDoesATaskOnASchedulerOfTheApplicationsOwn() {
        List<Runnable> scheduled = new ArrayList<>();
        plainContext()
                .withBean(TaskScheduler.class, () -> new ConcurrentTaskScheduler() {
                    @Override
                    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
                        scheduled.add(task);
                        return super.scheduleAtFixedRate(task, period);
                    }
                })
                .withPropertyValues("scheduling.tasks.salesReport.create.enabled=false")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("'salesReport.build'"));
        assertThat(scheduled).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1h, true", "2h, false"})
    void theStoredScheduleOfTheOldNameShowsARenameOfBothBeanAndMethod(
            String oldRate, boolean stops, @TempDir Path state) {
        String[] settings = {"scheduling.state.directory=" + state, "scheduling.tasks.old-paper.print.enabled=false"};
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean("oldPaper", Printer.class)
                .withPropertyValues(settings)
                .withPropertyValues("scheduling.tasks.oldPaper.print.fixed-rate=" + oldRate)
                .run(context -> assertThat(context).hasNotFailed());

        for (int start = 0; start < 2; start++) {
            plainContext().withPropertyValues(settings).run(context -> {
                if (stops) {
                    assertThat(context).getFailure().hasMessageContaining("'salesReport.build'");
                    assertThat(report.built.getCount()).isOne();
                } else {
                    assertThat(report.built.await(30, SECONDS)).isTrue();
                }
            });
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "salesReport.create.timeout=1h",
                "salesReport.create.enabled=true",
                "salesReport.create.scope=node",
                "build.enabled=false",
                "billing.close.scope=cluster",
                "archive.build.scope=cluster",
                "index.build.enabled=false",
                "newsletters.enabled=false",
                "office.print.enabled=false",
                "export.build.enabled=false",
                "salesReport.later.enabled=false",
                "reminders.enabled=false",
                "salesReport.configureTasks.enabled=false"
            })
    void anyOtherNameStartsAndEveryTaskRuns(String setting) throws InterruptedException {
        try (var context = start(setting)) {
            assertThat(report.built.await(30, SECONDS)).isTrue();
            assertThat(report.reminded.await(30, SECONDS)).isTrue();
        }
    }

    @Test
    void aTaskWithAValueOfItsOwnHasLostNothing() {
        start("salesReport.create.enabled=false", "salesReport.build.enabled=true")
                .close();
    }

    @Test
    void nothingIsLostWhereTheDefaultIsTheSameOrNoTaskRuns() {
        for (String setting : new String[] {"scheduling.defaults.enabled=false", "scheduling.enabled=false"}) {
            plainContext()
                    .withPropertyValues("scheduling.tasks.salesReport.create.enabled=false", setting)
                    .run(context -> assertThat(context).hasNotFailed());
        }
    }

    @Test
    void anEnvironmentVariableStopsAContextThatHasNoReadyEvent() {
        plainContext()
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource(
                                "test-systemEnvironment",
                                Map.of("SCHEDULING_TASKS_SALES_REPORT_CREATE_ALL_ENABLED", "false"))))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("'salesReport.build'"));
    }

    @Test
    void aContextThatHasNoReadyEventReleasesTheTasksThatItHeld() {
        plainContext()
                .withPropertyValues("scheduling.tasks.salesReport.configureTasks.enabled=false")
                .run(context -> assertThat(report.built.await(30, SECONDS)).isTrue());
    }

    private ApplicationContextRunner plainContext() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean("salesReport", SalesReport.class, () -> report);
    }

    private ConfigurableApplicationContext start(String... settings) {
        SpringApplicationBuilder application = new SpringApplicationBuilder(Shop.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .initializers((GenericApplicationContext context) ->
                        context.registerBean("salesReport", SalesReport.class, () -> report));
        for (String setting : settings) {
            application.properties("scheduling.tasks." + setting);
        }
        return application.run();
    }

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    @Import(Archive.class)
    static class Shop {

        @Bean
        Mailer mailer(SalesReport report) {
            return new Mailer(report.reminded);
        }

        @Bean
        @Profile("worker")
        Builds index() {
            return new Builds();
        }

        @Bean
        @Scope("prototype")
        Builds export() {
            return new Builds();
        }

        /** The first task is queued behind any that is due, so those have run when it has. */
        @Bean
        ApplicationRunner runner(PunctualTaskScheduler scheduler, KeyedSchedules keys) {
            return arguments -> {
                keys.putOnce("reminder", "ann", Instant.EPOCH);
                scheduler.named("reminders").scheduleAtFixedRate(() -> {}, Duration.ofHours(1));
                scheduler.schedule(() -> {}, Instant.EPOCH).get(30, SECONDS);
                scheduler.named("salesReport.later").scheduleAtFixedRate(() -> {}, Duration.ofHours(1));
            };
        }

        @Bean("office")
        @Profile("!paper")
        Scanner scanner() {
            return new Scanner();
        }

        @Bean("office")
        @Profile("paper")
        Printer printer() {
            return new Printer();
        }
    }

    static class SalesReport implements SchedulingConfigurer {
        final CountDownLatch built = new CountDownLatch(1);
        final CountDownLatch reminded = new CountDownLatch(1);

        @Scheduled(fixedRate = 1, timeUnit = HOURS)
        void build() {
            built.countDown();
        }

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addFixedDelayTask(() -> {}, Duration.ofHours(1));
        }
    }

    record Mailer(CountDownLatch reminded) {
        @TaskName("newsletter")
        @Scheduled(cron = "@yearly")
        void send() {}

        @KeyedTask("reminder")
        void remind(String key) {
            reminded.countDown();
        }
    }

    static class Scanner {
        @Scheduled(cron = "@yearly")
        void scan() {}
    }

    static class Printer {
        @Scheduled(cron = "@yearly")
        void print() {}
    }

    static class Builds {
        @Scheduled(cron = "@yearly")
        void build() {}
    }

    @Component("archive")
    @Profile("worker")
    static class Archive extends Builds {
        @TaskName("newsletters")
        @Scheduled(cron = "@yearly")
        void keep() {}
    }
}
