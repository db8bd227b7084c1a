package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.config.Logged;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;

/** The kinds of {@code @Scheduled} method that need more than a worker of the main scheduler. */
class MethodsInClusterTest {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(PunctualAutoConfiguration.class, DataSourceAutoConfiguration.class))
            .withBean(ClusterTimings.class, () -> TestCluster.QUICK)
            .withPropertyValues("spring.application.name=shop", "scheduling.defaults.scope=cluster");

    @AutoClose
    private final Logged log = Logged.fromNow();

    @Test
    void anAsyncMethodKeepsItsClaimUntilItsWorkEnds() {
        Hold hold = new Hold();
        application
                .withBean(Hold.class, () -> hold)
                .withUserConfiguration(Elsewhere.class)
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                    hold.awaitEntry();
                    Instant entered = Instant.now();
                    until(() -> TestCluster.instantOf(jdbc.queryForObject(
                                    "select last_heartbeat from punctual_schedules where picked", Long.class))
                            .isAfter(entered));

                    hold.release();
                    until(() -> context.getBean(TaskControl.class)
                                    .status("job")
                                    .recentRuns()
                                    .size()
                            == 1);
                });
    }

    @Test
    void aMethodOnASecondSchedulerRunsOnItsThreads() {
        application
                .withUserConfiguration(TwoSchedulers.class)
                .run(context -> assertThat(
                                context.getBean(TwoSchedulers.class).thread.get(30, TimeUnit.SECONDS))
                        .startsWith("other-"));
    }

    @Test
    void severalInstancesOfABeanShareTheTaskWithAWarning() {
        AtomicInteger runs = new AtomicInteger();
        application
                .withBean(
                        TestCluster.Job.class,
                        () -> new TestCluster.Job(runs::incrementAndGet),
                        bean -> bean.setScope("prototype"))
                .withPropertyValues("scheduling.tasks.job.fixed-rate=1h")
                .run(context -> {
                    context.getBean(TestCluster.Job.class);
                    context.getBean(TestCluster.Job.class);

                    until(() -> runs.get() == 1);
                    assertThat(log.text()).containsOnlyOnce("Each fire runs on the oldest alone");
                });
    }

    @EnableAsync
    static class Elsewhere {

        private final Hold hold;

        Elsewhere(Hold hold) {
            this.hold = hold;
        }

        @Async
        @TaskName("job")
        @Scheduled(fixedRate = 3_600_000)
        public void job() {
            hold.run();
        }
    }

    static class TwoSchedulers {

        final CompletableFuture<String> thread = new CompletableFuture<>();

        @Bean
        static PunctualTaskScheduler taskScheduler(PunctualTaskSchedulerBuilder builder) {
            return builder.build();
        }

        @Bean
        static PunctualTaskScheduler other(PunctualTaskSchedulerBuilder builder) {
            return builder.threadNamePrefix("other-").build();
        }

        @TaskName("job")
        @Scheduled(fixedRate = 3_600_000, scheduler = "other")
        void job() {
            thread.complete(Thread.currentThread().getName());
        }
    }
}
