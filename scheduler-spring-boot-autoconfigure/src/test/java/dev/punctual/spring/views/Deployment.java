package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.awaitility.core.ThrowingRunnable;
import org.h2.jdbcx.JdbcDataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

/** Applications in real time that have one task, shared over H2 in cluster scope. Its runs last until the test ends them. */
final class Deployment implements AutoCloseable {

    static final String JOB = "shared.job";

    private final List<App> apps = new ArrayList<>();

    Deployment(int count, String scope, Class<?>... beans) {
        String url = "database=jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        List<Class<?>> sources = new ArrayList<>(List.of(beans));
        sources.add(Job.class);
        for (int index = 0; index < count; index++) {
            apps.add(App.start(
                    Stack.MVC,
                    sources,
                    url,
                    App.WRITES_OPEN,
                    "management.endpoint.health.show-details=always",
                    "spring.application.name=shop",
                    "scheduling.cluster.initialize-schema=always",
                    "scheduling.tasks.shared.job.retry.max-attempts=2",
                    "scheduling.tasks.shared.job.scope=" + scope));
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(assertion);
    }

    App get(int index) {
        return apps.get(index);
    }

    Stream<App> all() {
        return apps.stream();
    }

    /** Returns another replica, if there is one. */
    App otherThan(App app) {
        return apps.get((apps.indexOf(app) + 1) % apps.size());
    }

    /** Asks for a run, and returns the replica that has it. */
    App holdARun() {
        get(0).control().run(JOB);
        return awaitARun();
    }

    App awaitARun() {
        eventually(() -> assertThat(apps).anyMatch(Deployment::isInTheJob));
        return apps.stream().filter(Deployment::isInTheJob).findFirst().orElseThrow();
    }

    void releaseTheRun() {
        App app = awaitARun();
        int before = app.control().status(JOB).recentRuns().size();
        job(app).end.release();
        eventually(() -> assertThat(app.control().status(JOB).recentRuns()).hasSize(before + 1));
    }

    @Override
    public void close() {
        apps.forEach(app -> job(app).end.release(1_000));
        apps.forEach(App::close);
    }

    static Job job(App app) {
        return app.context().getBean(Job.class);
    }

    private static boolean isInTheJob(App app) {
        return job(app).end.hasQueuedThreads();
    }

    static class Job {

        final Semaphore end = new Semaphore(0);
        final List<Instant> dues = new CopyOnWriteArrayList<>();
        volatile CurrentFire fire;

        @Bean
        static DataSource dataSource(@Value("${database}") String url) {
            JdbcDataSource source = new JdbcDataSource();
            source.setURL(url);
            return source;
        }

        @TaskName(JOB)
        @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
        void work() throws InterruptedException {
            fire = CurrentFire.get();
            dues.add(fire.due());
            end.acquire();
        }
    }
}
