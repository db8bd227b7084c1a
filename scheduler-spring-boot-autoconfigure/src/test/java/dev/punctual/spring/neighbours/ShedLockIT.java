package dev.punctual.spring.neighbours;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.PunctualExecutor;
import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.config.VirtualApplication;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock.InterceptMode;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;

class ShedLockIT {

    private final VirtualTime time = VirtualTime.create();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private volatile boolean heldElsewhere;

    @EnableSchedulerLock(defaultLockAtMostFor = "1m", interceptMode = InterceptMode.PROXY_METHOD)
    static class AroundTheMethod {}

    @SuppressWarnings({"deprecation", "removal"})
    @EnableSchedulerLock(defaultLockAtMostFor = "1m", interceptMode = InterceptMode.PROXY_SCHEDULER)
    static class AroundTheScheduler {}

    public static class Billing {
        private final List<String> events;

        private final boolean fails;

        Billing(List<String> events, boolean fails) {
            this.fails = fails;
            this.events = events;
        }

        @Scheduled(cron = "${declared}")
        @SchedulerLock(name = "billing")
        public void close() {
            events.add("run");
            if (fails) {
                throw new IllegalStateException("no ledger");
            }
        }
    }

    @ParameterizedTest(name = "{0}, declared as {1}")
    @CsvSource({"METHOD, @yearly", "SCHEDULER, @yearly", "METHOD, -", "SCHEDULER, -"})
    void theLockGuardsEveryRunAndTheTaskKeepsItsNameAndSettings(String mode, String declared) {

        application(mode, false).withPropertyValues("declared=" + declared).run(context -> {
            time.advance(ofSeconds(10));
            assertThat(events).containsExactly("locked billing", "run", "unlocked");

            events.clear();
            heldElsewhere = true;
            time.advance(ofSeconds(10));
            context.getBean(TaskControl.class).run("billing.close");
            time.advance(ofSeconds(1));
            assertThat(events).containsExactly("refused billing", "refused billing");
            assertThat(billing(context).lockedOut()).isEqualTo(2);
            assertThat(billing(context).recentRuns()).hasSize(1);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"METHOD", "SCHEDULER"})
    void aRetryThatIsLockedOutDoesNotHideTheFailureBeforeIt(String mode) {
        application(mode, true)
                .withPropertyValues(
                        "declared=-",
                        "scheduling.defaults.retry.max-attempts=2",
                        "scheduling.defaults.retry.backoff=2s")
                .run(context -> {
                    time.advance(ofSeconds(10));
                    heldElsewhere = true;
                    time.advance(ofSeconds(5));
                    assertThat(events).containsExactly("locked billing", "run", "unlocked", "refused billing");
                    assertThat(billing(context).recentRuns())
                            .map(TaskSnapshot.Run::outcome)
                            .containsExactly(Outcome.FAILURE);
                    assertThat(billing(context).lastSuccess()).isNull();
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"METHOD", "SCHEDULER"})
    void theLockHoldsOnAWatchedSchedulerAndItsLockOutsAreNoMisses(String mode) {
        ConcurrentTaskScheduler mine = new ConcurrentTaskScheduler(
                PunctualExecutor.builder().virtualTime(time).build());
        mine.setClock(time.clock());
        application(mode, false)
                .withPropertyValues("declared=*/10 * * * * *")
                .withBean("mine", TaskScheduler.class, () -> mine)
                .run(context -> {
                    time.advance(ofSeconds(10));
                    heldElsewhere = true;
                    time.advance(ofSeconds(10));
                    context.getBean(TaskControl.class).run("billing.close");
                    time.advance(ofSeconds(1));
                    assertThat(events)
                            .containsExactly("locked billing", "run", "unlocked", "refused billing", "refused billing");
                    assertThat(billing(context).lockedOut()).isEqualTo(2);
                    assertThat(billing(context).fires().missed()).isZero();
                });
    }

    private ApplicationContextRunner application(String mode, boolean fails) {
        LockProvider locks = lock -> {
            events.add((heldElsewhere ? "refused " : "locked ") + lock.getName());
            return heldElsewhere ? Optional.empty() : Optional.of(() -> events.add("unlocked"));
        };
        return VirtualApplication.on(time, "scheduling.tasks.billing.close.cron: '*/10 * * * * *'")
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withUserConfiguration(mode.equals("METHOD") ? AroundTheMethod.class : AroundTheScheduler.class)
                .withBean(LockProvider.class, () -> locks)
                .withBean("billing", Billing.class, () -> new Billing(events, fails));
    }

    private static TaskSnapshot billing(ApplicationContext context) {
        return context.getBean(EngineAccess.class)
                .engine()
                .task("billing.close")
                .orElseThrow()
                .snapshot();
    }
}
