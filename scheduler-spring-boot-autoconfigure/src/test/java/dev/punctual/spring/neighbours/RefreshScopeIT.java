package dev.punctual.spring.neighbours;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Fleet;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.VirtualApplication;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Clock;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;

class RefreshScopeIT {

    private static final String TASK = "prices.poll";

    private final VirtualTime time = VirtualTime.create();
    private final Polls polls = new Polls(time.clock(), new CopyOnWriteArrayList<>());
    private final ApplicationContextRunner application = VirtualApplication.on(time, "prices.cron: '*/10 * * * * *'")
            .withConfiguration(AutoConfigurations.of(RefreshAutoConfiguration.class))
            .withBean(Polls.class, () -> polls)
            .withUserConfiguration(Beans.class);

    record Polls(Clock clock, List<Integer> seconds) {}

    /** Nothing calls it, so stock Spring would not make it again after a refresh. */
    public static class Prices {
        private final Polls polls;

        Prices(Polls polls) {
            this.polls = polls;
        }

        @Scheduled(cron = "${prices.cron}")
        public void poll() {
            polls.seconds().add(LocalTime.now(polls.clock()).toSecondOfDay());
        }
    }

    public static class Rates {
        @Scheduled(fixedRate = 10_000)
        public void poll() {}
    }

    static class RatesBean {
        @Bean
        @RefreshScope
        Rates rates() {
            return new Rates();
        }
    }

    static class Beans {
        @Bean
        @RefreshScope
        Prices prices(Polls polls) {
            return new Prices(polls);
        }
    }

    @Test
    void aRefreshBringsTheNewScheduleAndKeepsTheNameAndCounts() {
        application.run(context -> {
            time.advance(ofSeconds(25));
            refresh(context, "prices.cron=*/15 * * * * *");
            time.advance(ofSeconds(35));

            TaskControl tasks = context.getBean(TaskControl.class);
            assertThat(polls.seconds()).containsExactly(10, 20, 30, 45, 60);
            assertThat(tasks.names()).containsExactly(TASK);
            assertThat(tasks.status(TASK).fires().started()).isEqualTo(5);
        });
    }

    @Test
    void aSettingThatDoesNotFitTheDeclaredScheduleStopsNoTask() {
        VirtualApplication.on(time, "scheduling.defaults.starts: 2020-01-01")
                .withConfiguration(AutoConfigurations.of(RefreshAutoConfiguration.class))
                .withUserConfiguration(RatesBean.class)
                .run(context -> {
                    refresh(context, "scheduling.tasks.rates.poll.every=2");
                    time.advance(ofSeconds(25));

                    TaskStatus status = context.getBean(TaskControl.class).status("rates.poll");
                    assertThat(status.fires().started()).isEqualTo(3);
                });
    }

    @Test
    void aPauseOutlivesARefresh() {
        application.run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            tasks.pause(TASK);
            refresh(context, "prices.cron=*/15 * * * * *");
            time.advance(ofSeconds(35));
            tasks.resume(TASK);
            time.advance(ofSeconds(10));

            assertThat(polls.seconds()).containsExactly(45);
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void changedKeysTakeEffectOnASingletonAndABadValueLeavesTheOldOne(CapturedOutput output) {
        VirtualApplication.on(time, "prices.cron: '*/10 * * * * *'")
                .withConfiguration(AutoConfigurations.of(RefreshAutoConfiguration.class))
                .withBean("prices", Prices.class, () -> new Prices(polls))
                .run(context -> {
                    time.advance(ofSeconds(11));
                    refresh(context, "scheduling.tasks.prices.poll.cron=*/15 * * * * *");
                    time.advance(ofSeconds(20));
                    refresh(context, "scheduling.tasks.prices.poll.cron=often");
                    time.advance(ofSeconds(15));
                    refresh(context, "scheduling.tasks.prices.poll.cron=-");
                    time.advance(ofSeconds(60));

                    assertThat(polls.seconds()).containsExactly(10, 15, 30, 45);
                    assertThat(output).containsOnlyOnce("WARN").contains("often");
                });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aLaterEndBringsAFinishedTaskBackAndDatesThatCannotWorkAreLeftOut(CapturedOutput output) {
        String day = LocalDate.now(time.clock()).toString();
        String key = "scheduling.tasks.prices.poll.";
        VirtualApplication.on(time, "prices.cron: '*/10 * * * * *'\n" + key + "ends: " + day + "T00:00:10")
                .withConfiguration(AutoConfigurations.of(RefreshAutoConfiguration.class))
                .withBean("prices", Prices.class, () -> new Prices(polls))
                .run(context -> {
                    time.advance(ofSeconds(25));
                    refresh(context, key + "ends=" + day + "T00:00:40");
                    refresh(context, "scheduling.defaults.every=2");
                    time.advance(ofSeconds(60));

                    assertThat(polls.seconds()).containsExactly(10, 30, 40);
                    assertThat(output).contains("'every' needs 'starts'");
                });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aGroupTakesANewLimitAndKeepsItInPlaceOfABadOne(CapturedOutput output) {
        application.withPropertyValues("scheduling.defaults.group=ledger").run(context -> {
            Fleet fleet = context.getBean(EngineAccess.class).engine().fleet();

            refresh(context, "scheduling.groups.ledger.limit=2");
            refresh(context, "scheduling.groups.ledger.limit=many");
            time.advance(ofSeconds(11));

            assertThat(fleet.groups()).extracting(Fleet.GroupStatus::limit).containsExactly(2);
            assertThat(polls.seconds()).containsExactly(10);
            assertThat(output).containsOnlyOnce("is 'many'");
        });
    }

    @Test
    void tasksThatShareANameKeepTheirOwnSchedules() {
        application.run(context -> {
            TaskScheduler tenants = context.getBean(PunctualTaskScheduler.class).named("tenants");
            tenants.scheduleAtFixedRate(() -> {}, ofSeconds(1));
            tenants.scheduleAtFixedRate(() -> {}, ofSeconds(60));
            refresh(context, "scheduling.defaults.timeout=1h");
            time.advance(ofSeconds(10));
            assertThat(context.getBean(TaskControl.class)
                            .status("tenants")
                            .fires()
                            .started())
                    .isEqualTo(11 + 1);
            assertThat(context.getBean(EngineAccess.class)
                            .engine()
                            .task("tenants")
                            .orElseThrow()
                            .snapshot()
                            .settings()
                            .timeout())
                    .hasHours(1);
        });
    }

    /** Does what Spring Cloud's ContextRefresher does once it has read the environment again. */
    private static void refresh(ConfigurableApplicationContext context, String setting) {
        TestPropertyValues.of(setting).applyTo(context);
        context.publishEvent(new EnvironmentChangeEvent(context, Set.of(setting.substring(0, setting.indexOf('=')))));
        context.getBean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
                .refreshAll();
    }
}
