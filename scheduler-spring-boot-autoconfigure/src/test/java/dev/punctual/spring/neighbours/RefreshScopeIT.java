package dev.punctual.spring.neighbours;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.config.VirtualApplication;
import java.time.Clock;
import java.time.LocalTime;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

class RefreshScopeIT {

    private static final String TASK = "prices.poll";

    private final VirtualTime time = VirtualTime.create();
    private final Polls polls = new Polls(time.clock(), new CopyOnWriteArrayList<>());
    private final ApplicationContextRunner application = VirtualApplication.on(
                    time, "scheduling.tasks.prices.poll.cron: '*/10 * * * * *'")
            .withConfiguration(AutoConfigurations.of(RefreshAutoConfiguration.class))
            .withBean(Polls.class, () -> polls)
            .withUserConfiguration(Beans.class);

    record Polls(Clock clock, List<Integer> seconds) {}

    /** Listening is the usual way to have the bean made again after a refresh, and so scheduled again. */
    public static class Prices implements ApplicationListener<RefreshScopeRefreshedEvent> {
        private final Polls polls;

        Prices(Polls polls) {
            this.polls = polls;
        }

        @Scheduled(cron = "${scheduling.tasks.prices.poll.cron}")
        public void poll() {
            polls.seconds().add(LocalTime.now(polls.clock()).toSecondOfDay());
        }

        @Override
        public void onApplicationEvent(RefreshScopeRefreshedEvent event) {}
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
            refresh(context, "*/15 * * * * *");
            time.advance(ofSeconds(35));

            TaskControl tasks = context.getBean(TaskControl.class);
            assertThat(polls.seconds()).containsExactly(10, 20, 30, 45, 60);
            assertThat(tasks.names()).containsExactly(TASK);
            assertThat(tasks.status(TASK).fires().started()).isEqualTo(5);
        });
    }

    @Test
    void aPauseOutlivesARefresh() {
        application.run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            tasks.pause(TASK);
            refresh(context, "*/15 * * * * *");
            time.advance(ofSeconds(35));
            tasks.resume(TASK);
            time.advance(ofSeconds(10));

            assertThat(polls.seconds()).containsExactly(45);
        });
    }

    private static void refresh(ConfigurableApplicationContext context, String cron) {
        TestPropertyValues.of("scheduling.tasks.prices.poll.cron=" + cron).applyTo(context);
        context.getBean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
                .refreshAll();
    }
}
