package dev.punctual.spring.neighbours;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.task.TaskExecutor;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.dsl.PollerSpec;
import org.springframework.integration.dsl.Pollers;
import org.springframework.integration.endpoint.PollingConsumer;
import org.springframework.messaging.Message;
import org.springframework.messaging.support.GenericMessage;

class SpringIntegrationIT {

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

    private void deliver(Message<?> order) {
        deliveries.add(order.getPayload() + " on " + Thread.currentThread().getName());
    }

    private void assertDelivered(String order) throws InterruptedException {
        orders.send(new GenericMessage<>(order));
        assertThat(deliveries.poll(30, SECONDS)).isEqualTo(order + " on scheduling-1");
    }
}
