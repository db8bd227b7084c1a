package com.example.neighbours;

import static com.example.neighbours.Applications.eventually;
import static com.example.neighbours.Applications.start;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.TaskStatus.Run;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetSocketAddress;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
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

/** Other libraries, each with its own auto-configuration, on every Boot line. */
@Tag("libraries")
class LibrariesTest {

    /** Boot 4 has moved the class. A name that is not on the class path excludes nothing. */
    private static final String INTEGRATION =
            "org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration,"
                    + "org.springframework.boot.integration.autoconfigure.IntegrationAutoConfiguration";

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "@EnableScheduling: {0}")
    @ValueSource(booleans = {true, false})
    @interface WithAndWithoutEnableScheduling {}

    @WithAndWithoutEnableScheduling
    void shedLockGuardsTheMethodAndALockOutIsNoSuccess(boolean enabled) {
        for (Class<?> mode : List.of(LocksMethods.class, LocksTheScheduler.class)) {
            try (var context = start(enabled, mode)) {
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

    @WithAndWithoutEnableScheduling
    void besideAStompBrokerTasksGetOurThreadsAndMessagesKeepTheirs(boolean enabled) throws Exception {
        String web = "spring.main.web-application-type=servlet";
        try (var stock = start(Broker.class, web, Applications.WITHOUT_PUNCTUAL + "," + INTEGRATION);
                var punctual = start(enabled, Broker.class, web, "spring.autoconfigure.exclude=" + INTEGRATION)) {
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

    @WithAndWithoutEnableScheduling
    void integrationPollersRunOnOurThreadWithTheirOwnNamesAndOutcomesAndNoDefaults(boolean enabled)
            throws InterruptedException {
        try (var context = start(enabled, Orders.class, "scheduling.defaults.enabled=false")) {
            assertThat(context.getBean("taskScheduler")).isInstanceOf(PunctualTaskScheduler.class);
            Orders orders = context.getBean(Orders.class);
            orders.channel.send(new GenericMessage<>("first"));
            assertThat(orders.threads.poll(60, TimeUnit.SECONDS)).isEqualTo("scheduling-1");
            TaskControl tasks = context.getBean(TaskControl.class);
            eventually(() -> {
                assertThat(tasks.status("orders").recentRuns())
                        .map(Run::outcome)
                        .containsOnly(Outcome.SUCCESS);
                assertThat(tasks.status("broken").recentRuns())
                        .map(Run::outcome)
                        .containsOnly(Outcome.FAILURE);
            });
            assertThat(tasks.status("broken").lastError().message()).isEqualTo("no such folder");
        }
    }

    @WithAndWithoutEnableScheduling
    void afterARefreshTheTaskGoesOnWithItsNewSettings(boolean enabled) {
        try (var context = start(enabled, Refreshed.class, "scheduling.tasks.billing.close.fixed-delay=1h")) {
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

    @WithAndWithoutEnableScheduling
    void consulKeepsItsSchedulerToItself(boolean enabled) throws Exception {
        CountDownLatch watched = new CountDownLatch(1);
        HttpServer consul = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        consul.createContext("/v1/catalog/services", exchange -> {
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, 2);
            exchange.getResponseBody().write(new byte[] {'{', '}'});
            exchange.close();
            watched.countDown();
        });
        consul.start();
        try (var context = start(
                enabled,
                Heartbeat.class,
                "spring.autoconfigure.exclude=" + INTEGRATION,
                "spring.cloud.consul.enabled=true",
                "spring.cloud.consul.host=127.0.0.1",
                "spring.cloud.consul.port=" + consul.getAddress().getPort(),
                "spring.cloud.service-registry.auto-registration.enabled=false")) {
            assertThat(watched.await(60, TimeUnit.SECONDS)).isTrue();
            assertThat(context.getBean(Heartbeat.class).thread.get(60, TimeUnit.SECONDS))
                    .isEqualTo("scheduling-1");
            assertThat(context.getBean(TaskControl.class).names()).noneMatch(name -> name.contains("consul"));
        } finally {
            consul.stop(0);
        }
    }

    private static String threadOfMessages(ApplicationContext context) throws Exception {
        Executor inbound = context.getBean("clientInboundChannel", ExecutorSubscribableChannel.class)
                .getExecutor();
        return CompletableFuture.supplyAsync(() -> Thread.currentThread().getName(), inbound)
                .get(60, TimeUnit.SECONDS)
                .replaceAll("\\d", "");
    }

    static class Heartbeat {

        final CompletableFuture<String> thread = new CompletableFuture<>();

        @Scheduled(fixedDelay = 3_600_000)
        void send() {
            thread.complete(Thread.currentThread().getName());
        }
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
                            endpoint -> endpoint.id("orders")
                                    .poller(Pollers.fixedDelay(10).receiveTimeout(50)))
                    .get();
        }

        @Bean
        IntegrationFlow brokenFlow() {
            return IntegrationFlow.fromSupplier(
                            () -> {
                                throw new IllegalStateException("no such folder");
                            },
                            endpoint -> endpoint.id("broken").poller(Pollers.fixedDelay(3_600_000)))
                    .nullChannel();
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
