package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.jmx.JmxEndpointAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jmx.JmxAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The context has no object mapper of its own, so JMX converts with one that knows nothing of {@code java.time}. */
class JmxEndpointTest {

    private final MBeanServer server = MBeanServerFactory.newMBeanServer();
    private final ApplicationContextRunner runner = App.runner()
            .withBean(Shop.class)
            .withBean("mbeanServer", MBeanServer.class, () -> server)
            .withConfiguration(AutoConfigurations.of(
                    JmxAutoConfiguration.class, EndpointAutoConfiguration.class, JmxEndpointAutoConfiguration.class))
            .withPropertyValues("spring.jmx.enabled=true", "management.endpoints.jmx.exposure.include=scheduling");

    @Test
    void tasksAreReadAsPlainMaps() {
        runner.run(context -> {
            new App(context).time().advanceTo(Shop.AFTER_THE_REPORT);

            assertThat(invoke("tasks", null, "", "", null)).asInstanceOf(MAP).containsEntry("total", 3);
            assertThat(invoke("task", Shop.HEARTBEAT, ""))
                    .asInstanceOf(MAP)
                    .containsEntry("blockedBy", List.of(Shop.REPORT))
                    .containsEntry("silence", "PT1S");
        });
    }

    @Test
    void aWriteTakesEmptyFieldsAsLeftOutAndIsLogged() {
        runner.withPropertyValues(App.WRITES_OPEN).run(context -> {
            List<String> log = Logged.infoDuring(() -> assertThat(assertDoesNotThrow(() -> pause(Shop.REPORT)))
                    .asInstanceOf(MAP)
                    .containsEntry("state", "paused"));

            assertThat(log).containsExactly("Task 'report.build' was paused, as asked over JMX");
            assertThatExceptionOfType(MBeanException.class)
                    .isThrownBy(() -> pause("nobody"))
                    .withMessage("No task is named 'nobody'");
        });
    }

    @Test
    void theNewActionsAndReadsHaveOperationsOfTheirOwn() {
        runner.withPropertyValues(App.WRITES_OPEN).run(context -> {
            App app = new App(context);
            app.time().advanceTo(Shop.DURING_THE_REPORT);

            invoke("pause", Shop.EXPORT, "audit", "2h");
            invoke("interrupt", Shop.REPORT);
            invoke("replay", Shop.EXPORT, "2030-01-14T01:59:02Z", "");
            app.time().advance(Duration.ofSeconds(2));

            assertThat(app.control().details(Shop.EXPORT).actions())
                    .extracting(action -> action.by() + ": " + action.action() + " " + action.detail())
                    .containsExactly(
                            "over JMX: pause until 2030-01-15T04:01:02Z (audit)",
                            "over JMX: replay 2030-01-14T01:59:02Z");
            assertThat(app.control().details(Shop.REPORT).running()).isEmpty();
            assertThat(invoke("history", Shop.HEARTBEAT, "1h"))
                    .asInstanceOf(MAP)
                    .containsKeys("history", "worstMisses");
            assertThat(invoke("preview", Shop.REPORT, "", "", "1h", ""))
                    .asInstanceOf(MAP)
                    .containsKey("preview");
        });
    }

    @Test
    void datesArePreviewedAndSet() {
        runner.withPropertyValues(App.WRITES_OPEN).run(context -> {
            Object[] arguments = {Shop.REPORT, "", "", "", "", "2030-02-01", "2030-02-04", "3", ""};
            List<String> fires = List.of("2030-02-01T02:00:00Z", "2030-02-04T02:00:00Z");

            assertThat(invoke("previewWithDates", arguments))
                    .extracting("preview.nextFires")
                    .isEqualTo(fires);
            assertThat(invoke("reschedule", arguments)).extracting("nextFires").isEqualTo(fires);
        });
    }

    @Test
    void manyTasksAreSteeredAtOnce() {
        runner.withPropertyValues(App.WRITES_OPEN, "scheduling.tasks.report.build.group=ledger")
                .run(context -> {
                    try (Logged log = Logged.fromNow()) {
                        assertThat(invoke("pauseAll", null, "upgrade", "", "hold"))
                                .extracting("paused.fires")
                                .isEqualTo("hold");
                        assertThat(invoke("resumeAll", "")).extracting("paused").isNull();
                        invoke("pauseAll", "ledger", "", "", "");
                        assertThat(invoke("task", Shop.REPORT, ""))
                                .extracting("paused.scope")
                                .isEqualTo("group ledger");
                        invoke("resumeAll", "ledger");
                        assertThat(invoke("pauseWithFires", Shop.REPORT, "", "", "hold"))
                                .extracting("paused.fires")
                                .isEqualTo("hold");
                        assertThat(invoke("drain")).extracting("draining").isEqualTo(true);
                        assertThat(invoke("undrain")).extracting("draining").isEqualTo(false);

                        assertThat(log.text())
                                .containsSubsequence(
                                        "Everything was paused holding its fires (upgrade), as asked over JMX",
                                        "Everything was resumed, as asked over JMX",
                                        "Group 'ledger' was paused, as asked over JMX",
                                        "Group 'ledger' was resumed, as asked over JMX",
                                        "This replica starts no further cluster run, as asked over JMX");
                    }
                });
    }

    @Test
    void aBadPauseOfManyIsRefusedAndPausesNothing() {
        runner.withPropertyValues(App.WRITES_OPEN).run(context -> {
            Map.of(
                            "There are no groups", new Object[] {"ledger", "", "", ""},
                            "No task is in the group ' '", new Object[] {" ", "", "", ""},
                            "'until' must be", new Object[] {"", "", "soon", ""},
                            "'fires' must be skip or hold", new Object[] {"", "", "", "keep"})
                    .forEach((cause, arguments) -> assertThatExceptionOfType(MBeanException.class)
                            .isThrownBy(() -> invoke("pauseAll", arguments))
                            .withMessageContaining(cause));

            assertThat(new App(context).control().findings(Duration.ofDays(1))).isEmpty();
        });
    }

    @Test
    void aGlobalDefaultOpensNoWriteToAllTasks() {
        runner.withPropertyValues("management.endpoints.access.default=unrestricted")
                .run(context -> assertThatExceptionOfType(MBeanException.class)
                        .isThrownBy(() -> invoke("drain"))
                        .withMessageContaining(App.WRITES_OPEN));
    }

    @Test
    void aGlobalDefaultOpensNoWrite() {
        runner.withPropertyValues("management.endpoints.access.default=unrestricted")
                .run(context -> assertThatExceptionOfType(MBeanException.class)
                        .isThrownBy(() -> pause(Shop.REPORT))
                        .withMessageContaining(App.WRITES_OPEN));
    }

    private Object pause(String task) throws JMException {
        return invoke("steer", task, "pause", "", "", null, null);
    }

    private Object invoke(String operation, Object... arguments) throws JMException {
        ObjectName name = new ObjectName("org.springframework.boot:type=Endpoint,name=Scheduling");
        return server.invoke(name, operation, arguments, new String[0]);
    }
}
