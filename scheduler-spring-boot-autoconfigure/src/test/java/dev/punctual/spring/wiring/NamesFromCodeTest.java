package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Contexts.names;
import static dev.punctual.spring.wiring.Contexts.punctual;
import static dev.punctual.spring.wiring.Contexts.scheduler;
import static dev.punctual.spring.wiring.Contexts.snapshot;
import static dev.punctual.spring.wiring.Waits.HOUR;
import static dev.punctual.spring.wiring.Waits.NOTHING;
import static dev.punctual.spring.wiring.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.scheduling.support.TaskUtils;

/** The names of repeating tasks that nobody named. */
class NamesFromCodeTest {

    @Test
    void aConfigurersLambdasAreNamedAfterItsMethodAndHaveLedgersOfTheirOwn() {
        punctual().withBean(Reports.class).run(context -> {
            assertThat(names(context)).containsExactly("reports.configureTasks", "reports.configureTasks-2", "sweeper");
            assertThat(snapshot(context, "reports.configureTasks").schedule()).hasToString("fixed-delay PT1H");
            eventually(() -> assertThat(
                            snapshot(context, "reports.configureTasks-2").lastError())
                    .isNotNull());
            assertThat(snapshot(context, "reports.configureTasks").lastError()).isNull();
        });
    }

    @Test
    void tasksOfOneClassOrOneLambdaShareANameAndOneTimeWorkHasNone() {
        punctual().run(context -> {
            for (int user = 0; user < 3; user++) {
                new Sessions().open(scheduler(context), user);
                scheduler(context).scheduleAtFixedRate(new Sweeper(), HOUR);
                scheduler(context).schedule(NOTHING, Instant.now().plus(HOUR));
            }
            assertThat(names(context)).containsExactly("sessions.open", "sessions.open-2", "sweeper");
        });
    }

    @Test
    void wrappersAndProxiesAreSeenThroughAndAReservedNameIsAvoided() {
        punctual().run(context -> {
            Runnable proxied = (Runnable) new ProxyFactory(new Sweeper()).getProxy();
            scheduler(context).scheduleAtFixedRate(proxied, HOUR);
            scheduler(context)
                    .scheduleAtFixedRate(TaskUtils.decorateTaskWithErrorHandler(new Other(), null, true), HOUR);
            scheduler(context).scheduleAtFixedRate(new ScheduledMethodRunnable(new Sweeper(), "run"), HOUR);
            assertThat(names(context)).containsExactly("other-2", "sweeper", "sweeper.run");
        });
    }

    @Test
    void suchATaskTakesItsOwnSettingsButNoDefaults() {
        punctual()
                .withBean(Reports.class)
                .withPropertyValues("scheduling.defaults.enabled=false", "scheduling.tasks.sweeper.timeout=1h")
                .run(context -> {
                    assertThat(snapshot(context, "sweeper").settings().timeout())
                            .isEqualTo(HOUR);
                    assertThat(snapshot(context, "sweeper").settings().enabled())
                            .isTrue();
                    assertThat(snapshot(context, "sweeper").schedule().toString())
                            .startsWith("cron 0 0 0 1 1 *");
                });
    }

    static class Reports implements SchedulingConfigurer {
        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addFixedDelayTask(() -> {}, HOUR);
            registrar.addFixedRateTask(
                    () -> {
                        throw new IllegalStateException("no ink");
                    },
                    HOUR);
            registrar.addCronTask(new CronTask(new Sweeper(), "@yearly"));
        }
    }

    static class Sessions {
        void open(TaskScheduler scheduler, int user) {
            scheduler.scheduleAtFixedRate(() -> assertThat(user).isNotNegative(), HOUR);
            List.of(HOUR).forEach(period -> scheduler.schedule(() -> {}, new PeriodicTrigger(period)));
        }
    }

    static class Sweeper implements Runnable {
        @Override
        public void run() {}

        @Override
        public String toString() {
            return "says nothing of its class";
        }
    }

    static class Other extends Sweeper {}
}
