package dev.punctual.spring.views;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.views.App.Stack;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;

class HealthTest {

    private static final String LIMIT = "scheduling.tasks.heartbeat.send.max-silence=1m";

    private final ApplicationContextRunner shop = App.runner().withBean(Shop.class);

    @Test
    void aSilentTaskIsNamedUntilItSucceedsAgainAndNoProbeFails() {
        try (App app = App.shop(
                Stack.MVC,
                LIMIT,
                "management.endpoint.health.show-details=always",
                "management.endpoint.health.probes.enabled=true")) {
            app.time().advanceTo(Shop.DURING_THE_REPORT);

            assertThat(app.get("health").at("/components/scheduling")).isEqualTo(Reply.expected("""
                    {'status': 'DOWN', 'details': {'silentCount': 1,
                     'silent': [{'name': 'heartbeat.send', 'silence': 'PT1M6S', 'maxSilence': 'PT1M'}]}}"""));
            assertThat(app.get("health/liveness").status()).isEqualTo(200);
            assertThat(app.get("health/readiness").status()).isEqualTo(200);

            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            assertThat(app.get("health/scheduling").text("/status")).isEqualTo("UP");
        }
    }

    @Test
    void withNoLimitItIsNeverDown() {
        shop.run(context -> {
            new App(context).time().advanceTo(Shop.DURING_THE_REPORT);

            assertThat(health(context)).isEqualTo(Health.up().build());
        });
    }

    @Test
    void pausedTimeDoesNotCount() {
        shop.withPropertyValues(LIMIT).run(context -> {
            App app = new App(context);
            app.control().pause(Shop.HEARTBEAT);
            app.time().advance(ofHours(1));
            app.control().resume(Shop.HEARTBEAT);

            assertThat(health(context).getStatus()).isEqualTo(Status.UP);
        });
    }

    @Test
    void aFinishedTaskOwesNoSuccess() {
        App.runner().withPropertyValues("scheduling.defaults.max-silence=1m").run(context -> {
            App app = new App(context);
            app.named("once").schedule(() -> {}, app.time().now().plus(ofSeconds(100)));
            app.time().advance(ofSeconds(90));
            assertThat(health(context).getStatus()).isEqualTo(Status.DOWN);

            app.time().advance(ofHours(1));
            assertThat(health(context).getStatus()).isEqualTo(Status.UP);
        });
    }

    @ParameterizedTest
    @CsvSource({"scheduling.defaults.max-silence=1d, DOWN", "scheduling.pool.size=1, UNKNOWN"})
    void aTaskThatAFaultEndedIsNotUp(String property, String status) {
        App.runner().withPropertyValues(property).run(context -> {
            App app = new App(context);
            app.named("broken").schedule(() -> {}, trigger -> {
                if (trigger.lastCompletion() != null) {
                    throw new IllegalStateException("no calendar");
                }
                return Shop.OPENING;
            });
            app.time().advance(ofSeconds(1));

            assertThat(health(context).getStatus().getCode()).isEqualTo(status);
            assertThat(health(context).getDetails().get("ended").toString()).contains("name=broken", "no calendar");
            assertThat(app.control().details("broken").endedBy()).isPresent();
        });
    }

    @Test
    void listenersAndTheAlertsMeterHearOfAFault() {
        List<String> heard = new CopyOnWriteArrayList<>();
        TaskListener listener = new TaskListener() {
            @Override
            public void endedByFault(FaultEvent event) {
                heard.add(event.task() + ": " + event.error().message());
            }
        };
        App.runner().withBean(TaskListener.class, () -> listener).run(context -> {
            App app = new App(context);
            MeterRegistry meters = new SimpleMeterRegistry();
            context.getBeanProvider(MeterBinder.class).forEach(binder -> binder.bindTo(meters));
            app.named("broken").schedule(() -> {}, trigger -> {
                Assert.state(trigger.lastCompletion() == null, "no calendar");
                return Shop.OPENING;
            });
            Gauge ended =
                    meters.get("scheduling.task.ended").tag("task", "broken").gauge();
            assertThat(ended.value()).isZero();

            app.time().advance(ofSeconds(1));

            assertThat(ended.value()).isOne();
            assertThat(heard).containsExactly("broken: no calendar");
        });
    }

    @Test
    void otherPartsAddDetails() {
        shop.withBean(HealthDetails.class, () -> () -> Map.of("database", "down"))
                .run(context -> assertThat(health(context))
                        .isEqualTo(Health.up().withDetail("database", "down").build()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"management.health.scheduling.enabled=false", "management.health.defaults.enabled=false"})
    void bootsSwitchesRemoveIt(String property) {
        shop.withPropertyValues(property).run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
    }

    private static Health health(ApplicationContext context) {
        return context.getBean("schedulingHealthIndicator", HealthIndicator.class)
                .health();
    }
}
