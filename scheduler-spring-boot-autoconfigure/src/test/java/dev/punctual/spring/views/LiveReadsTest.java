package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskStatus.Fires;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** On real threads and the real clock, where a read can land in the middle of anything. */
class LiveReadsTest {

    private static final Duration PERIOD = Duration.ofNanos(200_000);
    private static final int ENOUGH = 50;

    @Test
    @Timeout(60)
    void everyReadBalancesWhileATaskRunsIsStarvedAndIsPaused() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withPropertyValues("scheduling.defaults.misfire=fire-once", "scheduling.starvation-warning=1h")
                .run(context -> {
                    App app = new App(context);
                    Semaphore release = new Semaphore(0);
                    app.named("victim").scheduleAtFixedRate(() -> {}, PERIOD);
                    readUntil(app, Fires::started);

                    app.named("blocker").schedule(release::acquireUninterruptibly, Instant.now());
                    readUntil(app, Fires::missed);

                    app.control().pause("victim");
                    release.release();
                    readUntil(app, Fires::skipped);
                });
    }

    private static void readUntil(App app, ToLongFunction<Fires> count) throws InterruptedException {
        Fires last = app.control().status("victim").fires();
        long goal = count.applyAsLong(last) + ENOUGH;
        while (count.applyAsLong(last) < goal) {
            Fires fires = app.control().status("victim").fires();
            assertThat(fires.due()).isEqualTo(fires.started() + fires.missed() + fires.skipped() + fires.waiting());
            assertThat(fires.due()).isGreaterThanOrEqualTo(last.due());
            assertThat(fires.missed()).isGreaterThanOrEqualTo(last.missed());
            last = fires;
            if (Thread.interrupted()) {
                throw new InterruptedException("Out of time at " + fires);
            }
        }
    }
}
