package dev.punctual.spring.neighbours;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.autoconfigure.websocket.servlet.WebSocketMessagingAutoConfiguration;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;

class StompBrokerIT {

    private final CompletableFuture<Throwable> handled = new CompletableFuture<>();
    private final WebApplicationContextRunner stock = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    JacksonAutoConfiguration.class,
                    HttpMessageConvertersAutoConfiguration.class,
                    TaskExecutionAutoConfiguration.class,
                    TaskSchedulingAutoConfiguration.class,
                    WebSocketMessagingAutoConfiguration.class))
            .withUserConfiguration(Broker.class)
            .withBean(Job.class)
            .withBean(ThreadPoolTaskSchedulerCustomizer.class, () -> pool -> pool.setErrorHandler(handled::complete));
    private final WebApplicationContextRunner punctual =
            stock.withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class));

    @EnableScheduling
    @EnableWebSocketMessageBroker
    static class Broker implements WebSocketMessageBrokerConfigurer {
        @Override
        public void registerStompEndpoints(StompEndpointRegistry registry) {
            registry.addEndpoint("/stomp");
        }
    }

    static class Job {
        private final CompletableFuture<String> thread = new CompletableFuture<>();

        @Scheduled(fixedDelay = 3_600_000)
        void run() {
            thread.complete(Thread.currentThread().getName());
            throw new IllegalStateException("out of stock");
        }
    }

    @Test
    void stockSpringMovesTasksToTheBrokersThreads() {
        stock.run(context -> assertThat(threadOfJob(context)).startsWith("MessageBroker-"));
    }

    @Test
    void tasksRunOnOurThreadsAndKeepTheirErrorHandler() {
        punctual.run(context -> {
            assertThat(threadOfJob(context)).startsWith("scheduling-");
            assertThat(handled.get(30, SECONDS)).hasMessage("out of stock");
            assertThat(context.getBean(TaskScheduler.class)).isInstanceOf(PunctualTaskScheduler.class);
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void tasksHaveAsManyThreadsAsTheBrokerGaveThemUnlessASizeIsSet(CapturedOutput output) {
        stock.run(before -> punctual.run(after -> assertThat(poolSize(after))
                .isEqualTo(before.getBean(ThreadPoolTaskScheduler.class)
                        .getScheduledThreadPoolExecutor()
                        .getCorePoolSize())));
        punctual.withPropertyValues("scheduling.pool.size=1")
                .run(context -> assertThat(poolSize(context)).isOne());
        assertThat(output).containsOnlyOnce("STOMP broker's scheduler, so Punctual's gets as many threads");
    }

    @Test
    void messagesStayOnTheThreadsThatTheyHad() {
        stock.run(before -> punctual.run(after -> assertThat(threadOfMessages(after))
                .isEqualTo(threadOfMessages(before))
                .doesNotStartWith("scheduling-")));
    }

    private static String threadOfJob(ApplicationContext context) throws Exception {
        return context.getBean(Job.class).thread.get(30, SECONDS);
    }

    private static String threadOfMessages(ApplicationContext context) throws Exception {
        ExecutorSubscribableChannel inbound =
                context.getBean("clientInboundChannel", ExecutorSubscribableChannel.class);
        return CompletableFuture.supplyAsync(() -> Thread.currentThread().getName(), inbound.getExecutor())
                .get(30, SECONDS)
                .replaceAll("\\d", "");
    }

    private static int poolSize(ApplicationContext context) {
        return context.getBean(EngineAccess.class).engine().settings().pool().size();
    }
}
