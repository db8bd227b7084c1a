package dev.punctual.spring.neighbours;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.internal.config.VirtualApplication;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.Lifecycle;
import org.springframework.core.task.TaskExecutor;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.dsl.PollerSpec;
import org.springframework.integration.dsl.Pollers;
import org.springframework.integration.endpoint.PollingConsumer;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.GenericMessage;

class SpringIntegrationIT {

    private final VirtualTime time = VirtualTime.create();
    private final List<Message<?>> errors = new CopyOnWriteArrayList<>();
    private final MessageChannel errorChannel = (error, timeout) -> errors.add(error);
    private final QueueChannel orders = new QueueChannel();
    private final BlockingQueue<String> deliveries = new LinkedBlockingQueue<>();

    static Stream<PollerSpec> pollers() {
        return Stream.of(Pollers.fixedDelay(10), Pollers.fixedRate(10), Pollers.cron("* * * * * *"));
    }

    @ParameterizedTest
    @MethodSource("pollers")
    void aBlockingPollerRunsOnOurThreadTakesNoDefaultsAndCanBeRestarted(PollerSpec poller) {
        IntegrationFlow flow = IntegrationFlow.from(orders)
                .handle(this::deliver, endpoint -> endpoint.id("consumer").poller(poller.receiveTimeout(50)))
                .get();

        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        PunctualAutoConfiguration.class,
                        TaskSchedulingAutoConfiguration.class,
                        IntegrationAutoConfiguration.class))
                .withPropertyValues("scheduling.defaults.enabled=false")
                .withBean(IntegrationFlow.class, () -> flow)
                .run(context -> {
                    assertThat(context).getBean("taskScheduler").isInstanceOf(PunctualTaskScheduler.class);
                    assertDelivered("first");

                    PollingConsumer consumer = context.getBean("consumer", PollingConsumer.class);
                    consumer.stop();
                    consumer.start();
                    assertDelivered("second");
                });
    }

    @Test
    void integrationsSchedulerIsTheOnlyTaskExecutorWithAndWithoutUs() {
        ApplicationContextRunner stock = new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        TaskSchedulingAutoConfiguration.class, IntegrationAutoConfiguration.class));
        for (var runner :
                List.of(stock, stock.withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class)))) {
            runner.run(context -> {
                context.getBean(TaskExecutor.class).execute(() -> deliver(new GenericMessage<>("work")));
                assertThat(deliveries.poll(30, SECONDS)).isEqualTo("work on scheduling-1");
            });
        }
    }

    @Test
    void eachPollerIsATaskUnderItsEndpointsNameWithItsOwnOutcome() {
        withPollers(Pollers.fixedDelay(1_000), Pollers.fixedDelay(2_000)).run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            time.advance(ofMillis(4_500));
            context.getBean("broken", Lifecycle.class).stop();
            context.getBean("broken", Lifecycle.class).start();
            time.advance(ofMillis(100));

            assertThat(tasks.names()).contains("sound", "broken").noneMatch(name -> name.contains("doStart"));
            assertThat(outcomes(tasks, "sound")).hasSize(5).containsOnly(Outcome.SUCCESS);
            assertThat(outcomes(tasks, "broken")).hasSize(4).containsOnly(Outcome.FAILURE);
            assertThat(tasks.status("broken").lastError().message()).contains("no such folder");
            assertThat(errors).as("what the error channel got").hasSize(4);
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aPollOnAnotherExecutorFailsTheNextRunAndTheLogSaysSo(CapturedOutput output) {
        Queue<Runnable> handedOver = new ConcurrentLinkedQueue<>();
        withPollers(Pollers.fixedDelay(1_000), Pollers.fixedDelay(1_000).taskExecutor(handedOver::add))
                .run(context -> {
                    time.advance(ofMillis(500));
                    handedOver.remove().run();
                    time.advance(ofSeconds(1));

                    assertThat(outcomes(context.getBean(TaskControl.class), "broken"))
                            .containsExactly(Outcome.UNKNOWN, Outcome.FAILURE);
                    assertThat(errors).hasSize(1);
                    assertThat(output).containsOnlyOnce("cannot know").contains("Poller 'broken'");
                });
    }

    @Test
    void aHandOverIsNoSuccessAndEndsASilenceOnlyIfAPollHasReturned() {
        Queue<Runnable> handedOver = new ConcurrentLinkedQueue<>();
        withPollers(Pollers.fixedDelay(1_000).taskExecutor(handedOver::add), Pollers.fixedDelay(60_000))
                .withPropertyValues(
                        "scheduling.tasks.sound.max-silence=2s", "scheduling.tasks.sound.retry.max-attempts=2")
                .run(context -> {
                    ManagedTask poller = context.getBean(EngineAccess.class)
                            .engine()
                            .task("sound")
                            .orElseThrow();
                    time.advance(ofMillis(3_500));
                    assertThat(poller.snapshot().silenceExceeded()).isTrue();

                    handedOver.remove().run();
                    time.advance(ofSeconds(1));

                    assertThat(poller.snapshot().silenceExceeded()).isFalse();
                    assertThat(poller.snapshot().lastSuccess()).isNull();
                    assertThat(poller.snapshot().lastRunFailed()).isFalse();
                    assertThat(outcomes(context.getBean(TaskControl.class), "sound"))
                            .hasSize(5)
                            .containsOnly(Outcome.UNKNOWN);
                });
    }

    @Test
    void aPollerTakesTheSettingsUnderItsName() {
        withPollers(Pollers.fixedDelay(1_000), Pollers.fixedDelay(1_000))
                .withPropertyValues("scheduling.tasks.broken.enabled=false")
                .run(context -> {
                    time.advance(ofMillis(1_500));
                    assertThat(outcomes(context.getBean(TaskControl.class), "sound"))
                            .hasSize(2);
                    assertThat(errors).isEmpty();
                });
    }

    private ApplicationContextRunner withPollers(PollerSpec ofSound, PollerSpec ofBroken) {
        IntegrationFlow sound = IntegrationFlow.from(orders)
                .handle(this::deliver, endpoint -> endpoint.id("sound").poller(ofSound.receiveTimeout(0)))
                .get();
        IntegrationFlow broken = IntegrationFlow.fromSupplier(
                        () -> {
                            throw new IllegalStateException("no such folder");
                        },
                        endpoint -> endpoint.id("broken").poller(ofBroken.errorChannel(errorChannel)))
                .nullChannel();
        return VirtualApplication.on(time, "spring.application.name: shop")
                .withConfiguration(AutoConfigurations.of(IntegrationAutoConfiguration.class))
                .withBean("soundFlow", IntegrationFlow.class, () -> sound)
                .withBean("brokenFlow", IntegrationFlow.class, () -> broken);
    }

    private static List<Outcome> outcomes(TaskControl tasks, String name) {
        return tasks.status(name).recentRuns().stream()
                .map(TaskStatus.Run::outcome)
                .toList();
    }

    private void deliver(Message<?> order) {
        deliveries.add(order.getPayload() + " on " + Thread.currentThread().getName());
    }

    private void assertDelivered(String order) throws InterruptedException {
        orders.send(new GenericMessage<>(order));
        assertThat(deliveries.poll(30, SECONDS)).isEqualTo(order + " on scheduling-1");
    }
}
