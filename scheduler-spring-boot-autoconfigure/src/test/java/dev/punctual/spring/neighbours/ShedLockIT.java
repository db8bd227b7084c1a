package dev.punctual.spring.neighbours;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.config.VirtualApplication;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock.InterceptMode;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.scheduling.annotation.Scheduled;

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

        Billing(List<String> events) {
            this.events = events;
        }

        @Scheduled(cron = "${declared}")
        @SchedulerLock(name = "billing")
        public void close() {
            events.add("run");
        }
    }

    @ParameterizedTest(name = "{0}, declared as {1}")
    @CsvSource({"METHOD, @yearly", "SCHEDULER, @yearly", "METHOD, -", "SCHEDULER, -"})
    void theLockGuardsEveryRunAndTheTaskKeepsItsNameAndSettings(String mode, String declared) {
        LockProvider locks = lock -> {
            events.add((heldElsewhere ? "refused " : "locked ") + lock.getName());
            return heldElsewhere ? Optional.empty() : Optional.of(() -> events.add("unlocked"));
        };

        VirtualApplication.on(time, "scheduling.tasks.billing.close.cron: '*/10 * * * * *'")
                .withPropertyValues("declared=" + declared)
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withUserConfiguration(mode.equals("METHOD") ? AroundTheMethod.class : AroundTheScheduler.class)
                .withBean(LockProvider.class, () -> locks)
                .withBean("billing", Billing.class, () -> new Billing(events))
                .run(context -> {
                    time.advance(ofSeconds(10));
                    assertThat(events).containsExactly("locked billing", "run", "unlocked");

                    events.clear();
                    heldElsewhere = true;
                    time.advance(ofSeconds(10));
                    context.getBean(TaskControl.class).run("billing.close");
                    time.advance(ofSeconds(1));
                    assertThat(events).containsExactly("refused billing", "refused billing");
                });
    }
}
