package com.example.neighbours;

import static com.example.neighbours.Applications.eventually;
import static com.example.neighbours.Applications.start;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.dsl.Pollers;
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;

/** The libraries that the main build tests on the oldest Boot, here on the newest. */
@Tag("neighbours")
class LibrariesTest {

    @Test
    void shedLockGuardsTheMethodAndALockOutIsNoSuccess() {
        for (Class<?> mode : List.of(LocksMethods.class, LocksTheScheduler.class)) {
            try (var context = start(mode)) {
                TaskControl tasks = context.getBean(TaskControl.class);
                eventually(
                        () -> assertThat(tasks.status("billing.close").fires().started())
                                .isGreaterThan(2));
                assertThat(context.getBean(Billing.class).runs()).isZero();
                assertThat(tasks.status("billing.close").recentRuns()).isEmpty();

                context.getBean(Locks.class).free.set(true);
                eventually(() ->
                        assertThat(tasks.status("billing.close").recentRuns()).isNotEmpty());
                assertThat(context.getBean(Billing.class).runs()).isPositive();
            }
        }
    }

    @Test
    void besideAStompBrokerTasksGetOurThreadsAndMessagesKeepTheirs() throws Exception {
        String web = "spring.main.web-application-type=servlet";
        String integration = "org.springframework.boot.integration.autoconfigure.IntegrationAutoConfiguration";
        try (var stock = start(Broker.class, web, Applications.WITHOUT_PUNCTUAL + "," + integration);
                var punctual = start(Broker.class, web, "spring.autoconfigure.exclude=" + integration)) {
            assertThat(threadOfMessages(punctual)).isEqualTo(threadOfMessages(stock));
            assertThat(punctual.getBean(TaskScheduler.class)).isInstanceOf(PunctualTaskScheduler.class);

            int threads = stock.getBean(ThreadPoolTaskScheduler.class)
                    .getScheduledThreadPoolExecutor()
                    .getCorePoolSize();
            CountDownLatch allAtOnce = new CountDownLatch(threads);
            for (int task = 0; task < threads; task++) {
                punctual.getBean(TaskScheduler.class)
                        .schedule(
                                () -> {
                                    allAtOnce.countDown();
                                    eventually(() ->
                                            assertThat(allAtOnce.getCount()).isZero());
                                },
                                Instant.EPOCH);
            }
            assertThat(allAtOnce.await(30, TimeUnit.SECONDS)).isTrue();
        }
    }

    @Test
    void anIntegrationPollerRunsOnOurThreadUnderANameAndTakesNoDefaults() throws InterruptedException {
        try (var context = start(Orders.class, "scheduling.defaults.enabled=false")) {
            Orders orders = context.getBean(Orders.class);
            orders.channel.send(new GenericMessage<>("first"));
            assertThat(orders.threads.poll(60, TimeUnit.SECONDS)).isEqualTo("scheduling-1");
            assertThat(context.getBean(TaskControl.class).names()).anyMatch(name -> name.contains("PollingEndpoint"));
        }
    }

    @Test
    void afterARefreshTheTaskGoesOnWithItsNewSettings() {
        try (var context = start(Refreshed.class, "scheduling.tasks.billing.close.fixed-delay=1h")) {
            TaskControl tasks = context.getBean(TaskControl.class);
            eventually(
                    () -> assertThat(tasks.status("billing.close").recentRuns()).hasSize(1));
            TestPropertyValues.of("scheduling.tasks.billing.close.fixed-delay=10ms")
                    .applyTo(context);
            context.getBean(ContextRefresher.class).refresh();
            eventually(() ->
                    assertThat(tasks.status("billing.close").fires().started()).isGreaterThan(5));
        }
    }

    private static String threadOfMessages(ApplicationContext context) throws Exception {
        Executor inbound = context.getBean("clientInboundChannel", ExecutorSubscribableChannel.class)
                .getExecutor();
        return CompletableFuture.supplyAsync(() -> Thread.currentThread().getName(), inbound)
                .get(60, TimeUnit.SECONDS)
                .replaceAll("\\d", "");
    }

    static class Billing {

        private final AtomicInteger runs = new AtomicInteger();

        @Scheduled(fixedDelay = 10)
        @SchedulerLock(name = "billing")
        public void close() {
            runs.incrementAndGet();
        }

        public int runs() {
            return runs.get();
        }
    }

    static class Locks {

        final AtomicBoolean free = new AtomicBoolean();

        @Bean
        Billing billing() {
            return new Billing();
        }

        @Bean
        LockProvider lockProvider() {
            return lock -> free.get() ? Optional.of(() -> {}) : Optional.empty();
        }
    }

    @EnableSchedulerLock(defaultLockAtMostFor = "1m")
    static class LocksMethods extends Locks {}

    @SuppressWarnings({"deprecation", "removal"})
    @EnableSchedulerLock(defaultLockAtMostFor = "1m", interceptMode = EnableSchedulerLock.InterceptMode.PROXY_SCHEDULER)
    static class LocksTheScheduler extends Locks {}

    @EnableWebSocketMessageBroker
    static class Broker implements WebSocketMessageBrokerConfigurer {
        @Override
        public void registerStompEndpoints(StompEndpointRegistry registry) {
            registry.addEndpoint("/stomp");
        }
    }

    static class Orders {

        final QueueChannel channel = new QueueChannel();
        final BlockingQueue<String> threads = new LinkedBlockingQueue<>();

        @Bean
        IntegrationFlow flow() {
            return IntegrationFlow.from(channel)
                    .handle(
                            order -> threads.add(Thread.currentThread().getName()),
                            endpoint -> endpoint.poller(Pollers.fixedDelay(10).receiveTimeout(50)))
                    .get();
        }
    }

    static class Refreshed {
        @Bean
        @RefreshScope
        Billing billing() {
            return new Billing();
        }
    }
}
