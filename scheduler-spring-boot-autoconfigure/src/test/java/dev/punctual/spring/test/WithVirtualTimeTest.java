package dev.punctual.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.test.context.TestPropertySource;

@SpringBootTest(
        classes = WithVirtualTimeTest.Application.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"scheduling.pool.size=3", "scheduling.tasks.shared.scope=cluster"})
@WithVirtualTime(start = "2027-06-01T08:00:00+02:00", zone = "Europe/Berlin")
class WithVirtualTimeTest {

    private static final Instant START = Instant.parse("2027-06-01T06:00:00Z");

    @Autowired
    VirtualTime time;

    @Autowired
    TaskControl tasks;

    @Autowired
    TaskScheduler scheduler;

    @Autowired
    KeyedSchedules schedules;

    @Autowired
    MeterRegistry meters;

    @Autowired
    Jobs jobs;

    @BeforeEach
    void forgetWhatTheBeanSaw() {
        jobs.seen.clear();
        jobs.heardFailing.set(0);
    }

    @Test
    void theClockBeanTheFireAndTheZoneAgreeWithIt() {
        time.advance(Duration.ofMinutes(61));

        assertThat(jobs.seen).containsExactly("once at 08:00:30", "09:00 due 2027-06-01T07:00:00Z");
    }

    @RepeatedTest(3)
    void eachTestStartsAfreshWhateverTheLastLeftBehind() {
        assertThat(time.now()).isEqualTo(START);
        assertThat(tasks.names()).containsExactly("failing", "invoice", "morning", "once", "shared");
        assertThat(tasks.find("invoice.left")).isEmpty();
        assertThat(tasks.find("invoice.fromStartUp")).isPresent();
        assertThat(tasks.find("invoice.removedAtStartUp")).isEmpty();
        assertThat(time.failures()).isEmpty();

        time.advance(Duration.ofMinutes(65));
        assertThat(jobs.seen).hasSize(2);
        assertThat(tasks.status("failing").fires().started()).isEqualTo(7);
        assertThat(jobs.heardFailing).hasValue(7);
        assertThat(meters.get("scheduling.task.runs")
                        .tags("task", "failing", "outcome", "failure")
                        .timer()
                        .count())
                .isEqualTo(7);
        assertThat(meters.get("scheduling.task.silence")
                        .tag("task", "once")
                        .timeGauge()
                        .value(TimeUnit.SECONDS))
                .isEqualTo(65 * 60 - 30);

        // Left behind: a run asleep, a pause, a new schedule, a new task, a key and a stepped clock.
        schedules.putFixedRate("invoice", "left", Duration.ofMinutes(1));
        schedules.remove("invoice", "fromStartUp");
        tasks.pause("once");
        tasks.rescheduleAtFixedRate("failing", Duration.ofSeconds(1));
        scheduler.scheduleAtFixedRate(() -> jobs.seen.add("stray"), Duration.ofSeconds(1));
        time.stepWallClock(Duration.ofDays(3));
    }

    @Test
    void aTasksExceptionCanBeAssertedOn() {
        time.advance(Duration.ZERO);

        assertThat(time.failures("failing")).singleElement().isInstanceOf(IllegalStateException.class);
        assertThat(time.failures("morning")).isEmpty();
    }

    @Test
    void aClusterTaskRunsAsOnTheOnlyReplica() {
        time.advance(Duration.ofHours(3));

        assertThat(tasks.status("shared").fires().started()).isEqualTo(3);
    }

    @Test
    void soDoesAClusterKey() {
        schedules.putOnce("invoice", "42", START.plusSeconds(60));

        time.advance(Duration.ofMinutes(2));

        assertThat(jobs.seen).containsExactly("once at 08:00:30", "invoice 42 at 08:01");
    }

    @Test
    void aTaskThatBlocksForRealIsNamed(@Autowired PunctualTaskScheduler punctual) {
        punctual.named("stuck").schedule(this::blockForReal, START.plusSeconds(1));

        assertThatThrownBy(() -> time.advance(Duration.ofSeconds(1)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("Task 'stuck'", "blockForReal");
    }

    private void blockForReal() {
        time.setRealTimeLimit(Duration.ofMillis(300));
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException freed) {
            time.setRealTimeLimit(Duration.ofSeconds(30));
        }
    }

    @Nested
    class InANestedClass {

        @Test
        void theAnnotationStillHolds(@Autowired Clock clock) {
            assertThat(clock.instant()).isEqualTo(START);
        }
    }

    @Nested
    @TestPropertySource(properties = {"scheduling.defaults.enabled=false", "scheduling.tasks.once.enabled=true"})
    class WithTasksOffByDefault {

        @Test
        void aClusterTaskIsOffToo(@Autowired VirtualTime own, @Autowired TaskControl control) {
            own.advance(Duration.ofHours(3));

            assertThat(control.status("once").fires().started()).isEqualTo(1);
            assertThat(control.status("shared").fires().started()).isZero();
        }
    }

    @Nested
    @TestPropertySource(properties = "scheduling.enabled=false")
    class WithSchedulingOff {

        @Test
        void noDatabaseIsLookedFor(@Autowired VirtualTime own, @Autowired TaskControl control) {
            own.advance(Duration.ofHours(3));

            assertThat(control.find("shared")).isEmpty();
            assertThat(control.findings(Duration.ofDays(1)).toString()).doesNotContain("DataSource");
        }
    }

    static class Jobs implements TaskListener {

        final AtomicInteger heardFailing = new AtomicInteger();
        final List<String> seen = new CopyOnWriteArrayList<>();
        private final Clock clock;

        Jobs(Clock clock) {
            this.clock = clock;
        }

        @Override
        public void failed(FailedEvent event) {
            heardFailing.incrementAndGet();
        }

        @TaskName("morning")
        @Scheduled(cron = "0 0 9 * * *")
        void morning() throws InterruptedException {
            seen.add(LocalTime.now(clock) + " due " + CurrentFire.get().due());
            VirtualTime.sleep(Duration.ofMinutes(30));
        }

        @TaskName("once")
        @Scheduled(initialDelay = 30_000)
        void once() {
            seen.add("once at " + LocalTime.now(clock));
        }

        @TaskName("failing")
        @Scheduled(fixedRate = 10, timeUnit = TimeUnit.MINUTES)
        void failing() {
            throw new IllegalStateException("boom");
        }

        @TaskName("shared")
        @Scheduled(cron = "@hourly")
        void shared() {}

        @KeyedTask("invoice")
        @TaskOptions(scope = "cluster")
        void invoice(String order) {
            seen.add("invoice " + order + " at " + LocalTime.now(clock));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {

        @Bean
        Clock clock() {
            return Clock.systemUTC();
        }

        @Bean
        Jobs jobs(Clock clock) {
            return new Jobs(clock);
        }

        @Bean
        ApplicationRunner tenants(KeyedSchedules schedules) {
            return arguments -> {
                schedules.putCron("invoice", "fromStartUp", "@yearly", "UTC");
                schedules.putCron("invoice", "removedAtStartUp", "@yearly", "UTC");
                schedules.remove("invoice", "removedAtStartUp");
            };
        }

        @Bean
        MeterRegistry meters(List<MeterBinder> binders) {
            MeterRegistry registry = new SimpleMeterRegistry();
            binders.forEach(binder -> binder.bindTo(registry));
            return registry;
        }
    }
}
