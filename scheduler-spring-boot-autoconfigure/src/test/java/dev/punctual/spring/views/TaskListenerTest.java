package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static dev.punctual.spring.views.Shop.at;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.Logged;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class TaskListenerTest {

    private final Heard heard = new Heard();
    private final ApplicationContextRunner runner = App.runner().withBean(Heard.class, () -> heard);
    private final ApplicationContextRunner shop =
            runner.withBean(Shop.class).withPropertyValues("scheduling.tasks.heartbeat.send.max-silence=1m");

    @Test
    void missesAndSilenceAreHeardOnceWhileTheBlockerStillRunsAndThenTheRecovery() {
        shop.run(context -> {
            VirtualTime time = new App(context).time();
            time.advanceTo(at("01:59:59"));
            heard.calls.clear();

            time.advanceTo(Shop.DURING_THE_REPORT);
            assertThat(heard.methods(HEARTBEAT)).containsExactly("missed", "silent");
            assertThat(heard.events(TaskListener.MissedEvent.class))
                    .singleElement()
                    .satisfies(miss -> {
                        assertThat(miss.first()).isEqualTo(at("02:00:05"));
                        assertThat(miss.time()).isBefore(at("02:00:07"));
                        assertThat(miss.reason()).isEqualTo(TaskStatus.MissReason.STARVED);
                        assertThat(miss.blockedBy()).containsExactly(REPORT);
                    });
            assertThat(heard.events(TaskListener.SilentEvent.class).get(0).silence())
                    .isBetween(ofSeconds(60), ofSeconds(61));

            time.advanceTo(at("02:05:02"));
            assertThat(heard.methods(HEARTBEAT))
                    .containsExactly("missed", "silent", "started", "succeeded", "recovered");
        });
    }

    @Test
    void aFailureComesWithItsErrorAndAnActionWithItsAsker() {
        shop.run(context -> {
            App app = new App(context);
            app.time().advanceTo(at("01:59:03"));
            app.control().pause(EXPORT, "broken", null);
            app.time().advance(Duration.ZERO);

            assertThat(heard.methods(EXPORT)).containsExactly("started", "failed", "steered");
            TaskListener.FailedEvent failed =
                    heard.events(TaskListener.FailedEvent.class).get(0);
            assertThat(failed.run().due()).isEqualTo(at("01:59:02"));
            assertThat(failed.error().message()).isEqualTo(Shop.MARKUP);
            assertThat(failed.error().stack().get(0)).contains("Shop.export");
            assertThat(heard.events(TaskListener.SteeredEvent.class)
                            .get(0)
                            .action()
                            .by())
                    .isEqualTo("from code");
        });
    }

    @Test
    void aStuckListenerDelaysNoTaskAndNoOtherListenerAndWhatItLosesIsCounted() {
        TaskListener stuck = new TaskListener() {
            @Override
            public void started(StartedEvent event) {
                try {
                    VirtualTime.sleep(Duration.ofDays(1));
                } catch (InterruptedException closing) {
                    Thread.currentThread().interrupt();
                }
            }
        };
        runner.withBean("stuck", TaskListener.class, () -> stuck).run(context -> {
            App app = new App(context);
            MeterRegistry meters = new SimpleMeterRegistry();
            context.getBean("punctualListenerMeters", MeterBinder.class).bindTo(meters);
            app.named("fast").scheduleAtFixedRate(() -> {}, Duration.ofMillis(1));

            List<String> warnings = Logged.warningsDuring(() -> app.time().advance(ofSeconds(6)));

            assertThat(app.control().status("fast").fires().started()).isEqualTo(6_001);
            assertThat(heard.calls).hasSize(12_002);
            assertThat(meters.get("scheduling.listener.dropped")
                            .functionCounter()
                            .count())
                    .isEqualTo(12_002 - 10_000 - 1);
            assertThat(warnings).singleElement().asString().contains("'stuck'", "dropped");
        });
    }

    @Test
    void aListenerThatThrowsGoesOnHearing() {
        AtomicInteger calls = new AtomicInteger();
        TaskListener broken = new TaskListener() {
            @Override
            public void succeeded(EndedEvent event) {
                throw new AssertionError("call " + calls.incrementAndGet());
            }
        };
        shop.withBean("broken", TaskListener.class, () -> broken).run(context -> {
            App app = new App(context);
            app.time().advance(ofSeconds(17));

            assertThat(calls).hasValue(3);
            assertThat(app.control().status(HEARTBEAT).lastError()).isNull();
        });
    }

    @Test
    void theLastEventsAreHeardBeforeTheContextHasClosed() {
        shop.run(context -> new App(context).control().pause(REPORT));

        assertThat(heard.methods(REPORT)).containsExactly("steered");
    }
}
