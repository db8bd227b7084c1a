package com.example.neighbours;

import static com.example.neighbours.Applications.eventually;
import static com.example.neighbours.Applications.start;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.test.WithVirtualTime;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** What only the newest Spring Framework has. */
@Tag("framework-7")
@SpringBootTest(classes = Framework7Test.Shop.class)
@WithVirtualTime(start = "2030-01-01T00:30:00Z")
class Framework7Test {

    @Autowired
    VirtualTime time;

    @Autowired
    TaskControl tasks;

    @Test
    void workThatRetriesPastItsTimeoutAndCommitsIsASuccessAndRunsOnce(@Autowired Transactions transactions) {
        time.advance(Duration.ofHours(2));

        assertThat(transactions.ends).containsExactly("rollback", "commit");
        assertThat(tasks.status("billing").recentRuns())
                .extracting(TaskStatus.Run::outcome)
                .containsExactly(Outcome.SUCCESS);
        assertThat(tasks.status("billing").lastError().message()).contains("Ran past PT2S", "returned normally");
    }

    @Test
    void aCronTaskWithAZoneKeepsItAndShowsThatItIsNotKnown() {
        TaskStatus task = tasks.status("tokyo");

        assertThat(task.nextFires()).startsWith(Instant.parse("2030-01-02T00:00:00Z"));
        assertThat(task.schedule()).isEqualTo("cron 0 0 9 * * *");
    }

    @Test
    void aTimeoutEndsTheWaitForAConcurrencyLimitAndTheNextRunGetsIn() {
        try (var context = start(Limited.class)) {
            TaskControl control = context.getBean(TaskControl.class);
            Limited limited = context.getBean(Limited.class);
            CompletableFuture<Void> entered = new CompletableFuture<>();
            CompletableFuture<Void> release = new CompletableFuture<>();
            CompletableFuture<Void> holder = CompletableFuture.runAsync(() -> limited.hold(entered, release));
            entered.join();

            control.run("export");
            eventually(() -> assertThat(control.status("export").recentRuns()).hasSize(1));
            release.complete(null);
            holder.join();
            control.run("export");

            eventually(() -> assertThat(control.status("export").recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.TIMEOUT, Outcome.SUCCESS));
        }
    }

    @EnableAutoConfiguration
    @EnableResilientMethods
    @EnableTransactionManagement
    @Import({Billing.class, Transactions.class})
    static class Shop {

        @Bean
        SchedulingConfigurer mornings() {
            return registrar -> registrar.addCronTask(new Tokyo(), "0 0 9 * * *", ZoneId.of("Asia/Tokyo"));
        }
    }

    static class Tokyo implements Runnable {

        @Override
        public void run() {}
    }

    static class Billing {

        @TaskName("billing")
        @TaskOptions(timeout = "2s", retryMaxAttempts = "3")
        @Scheduled(cron = "0 0 2 * * *")
        @Transactional(rollbackFor = InterruptedException.class)
        @Retryable(delay = 0)
        public void bill() throws InterruptedException {
            VirtualTime.sleep(Duration.ofSeconds(6));
        }
    }

    @EnableResilientMethods
    @ConcurrencyLimit(1)
    static class Limited {

        @TaskName("export")
        @TaskOptions(timeout = "1s")
        @Scheduled(cron = "-")
        public void export() {}

        public void hold(CompletableFuture<Void> entered, CompletableFuture<Void> release) {
            entered.complete(null);
            release.join();
        }
    }

    @SuppressWarnings("serial")
    static class Transactions extends AbstractPlatformTransactionManager {
        final List<String> ends = new CopyOnWriteArrayList<>();

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            ends.add("commit");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {
            ends.add("rollback");
        }
    }
}
