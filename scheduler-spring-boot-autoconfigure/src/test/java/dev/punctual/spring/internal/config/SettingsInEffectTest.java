package dev.punctual.spring.internal.config;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Engine;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.MissReason;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.TaskStatus.Run;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Scheduled;

/** Each setting, from YAML through a Boot context to the instants at which a method starts. */
class SettingsInEffectTest {

    /** Noon on the day before New York's clocks skip 02:00. */
    private static final Instant START = Instant.parse("2027-03-13T12:00:00Z");

    private final VirtualTime time = VirtualTime.startingAt(START, ZoneOffset.UTC);
    private final List<Duration> starts = new CopyOnWriteArrayList<>();
    private Body body = () -> {};

    private interface Body {
        void run() throws InterruptedException;
    }

    class Job {
        @Scheduled(cron = "${declared:*/10 * * * * *}")
        void run() throws InterruptedException {
            starts.add(Duration.between(START, time.now()));
            body.run();
        }
    }

    static class Report {
        @Scheduled(initialDelay = 5, timeUnit = SECONDS)
        void build() throws InterruptedException {
            VirtualTime.sleep(ofSeconds(30));
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{}|10 20 30 40",
                "{cron: '*/15 * * * * *'}|15 30 45",
                "{fixed-rate: 20s}|0 20 40",
                "{fixedDelay: 20s}|0 22 44",
                "{fixed-rate: 20s, initial-delay: 3s}|3 23 43",
                "{initial-delay: 25s}|30 40"
            })
    void aScheduleInSettingsReplacesTheDeclaredOne(String settings, String expected) {
        body = () -> VirtualTime.sleep(ofSeconds(2));

        play(job(settings), ofSeconds(45));

        assertThat(starts).isEqualTo(seconds(expected));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {"{enabled: false}|@hourly", "{cron: '-'}|@hourly", "{}|-"})
    void aDisabledTaskIsListedAndNeverRuns(String settings, String declared) {
        TaskStatus status = play(job(settings).withPropertyValues("declared=" + declared), ofDays(1));

        assertThat(starts).isEmpty();
        assertThat(status.state()).isEqualTo(State.DISABLED);
    }

    @Test
    void aScheduleRevivesATaskThatIsDeclaredWithADash() {
        play(job("{fixed-rate: 20s}").withPropertyValues("declared=-"), ofSeconds(45));

        assertThat(starts).isEqualTo(seconds("0 20 40"));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            value = {
                "{}|2027-03-14T02:00:00Z 2027-03-15T02:00:00Z",
                "{zone: America/New_York}|2027-03-14T07:00:00Z 2027-03-15T06:00:00Z",
                "{zone: America/New_York, dst: spring}|2027-03-15T06:00:00Z"
            })
    void zoneAndDstDecideTheNightOfTheChange(String settings, String expected) {
        play(job(settings).withPropertyValues("declared=0 0 2 * * *"), ofDays(2));

        assertThat(starts).map(start -> START.plus(start).toString()).containsExactly(expected.split(" "));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            value = {
                "{}|35 40|2",
                "{misfire: catch-up}|35 35 35 40|0",
                "{misfire: catch-up, catch-up-limit: 2}|35 35 40|1",
                "{misfire: drop}|40|3",
                "{misfire: drop, grace: 6s}|35 40|2",
                "{fixed-rate: 10s, misfire: fire-once}|0 35 40|2"
            })
    void misfireDecidesWhatFollowsABlocker(String settings, String expected, long starved) {
        TaskStatus status = play(job(settings).withBean("report", Report.class), ofSeconds(45));

        assertThat(starts).isEqualTo(seconds(expected));
        assertThat(status.fires().missed()).isEqualTo(starved);
        assertThat(status.fires().missedByReason()).containsEntry(MissReason.STARVED, starved);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            value = {
                "{tasks.report.build.timeout: 4s}",
                "{defaults.timeout: 4s}",
                "{tasks.report.build.dedicated-thread: true}",
                "{tasks.job.run.dedicated-thread: true}",
                "{pool.size: 2}"
            })
    void yamlAloneCuresAStarvedTask(String settings) {
        play(application(settings).withBean("report", Report.class), ofSeconds(45));

        assertThat(starts).isEqualTo(seconds("10 20 30 40"));
    }

    @Test
    void thePoolGrowsOnceADueTaskHasWaitedAndRetiresTheThreadLater() {
        application("{pool: {max-size: 2, grow-after: 3s, keep-alive: 5m}}")
                .withBean("report", Report.class)
                .run(context -> {
                    Engine engine = context.getBean(EngineAccess.class).engine();
                    time.advance(ofSeconds(45));
                    assertThat(starts).isEqualTo(seconds("13 20 30 40"));

                    time.advance(ofMinutes(4));
                    assertThat(engine.stats().size()).isEqualTo(2);
                    time.advance(ofMinutes(2));
                    assertThat(engine.stats().size()).isEqualTo(1);
                });
    }

    @Test
    void aTimeoutInterruptsTheAttempt() {
        body = () -> VirtualTime.sleep(ofDays(1));

        TaskStatus status = play(job("{timeout: 3s}"), ofSeconds(25));

        assertThat(status.recentRuns()).map(Run::outcome).containsExactly(Outcome.TIMEOUT, Outcome.TIMEOUT);
        assertThat(status.recentRuns()).map(Run::duration).containsOnly(ofSeconds(3));
    }

    @ParameterizedTest
    @CsvSource({"3, 10 12 16, FAILURE", "9, 10 12 16 24, SUCCESS"})
    void retriesWaitTwiceAsLongEachTimeAndAreOneRun(int maxAttempts, String expected, Outcome outcome) {
        body = () -> assertThat(CurrentFire.get().attempt()).isEqualTo(4);
        String settings = "{cron: '10 * * * * *', retry: {max-attempts: " + maxAttempts + ", backoff: 2s}}";

        TaskStatus status = play(job(settings), ofSeconds(60));

        assertThat(starts).isEqualTo(seconds(expected));
        assertThat(status.recentRuns()).map(Run::outcome).containsExactly(outcome);
    }

    @Test
    void jitterDelaysEachRunAndMovesNoFire() {
        play(job("{jitter: 4s}"), ofSeconds(505));

        assertThat(starts).hasSize(50);
        List<Long> delays =
                starts.stream().map(start -> start.toMillis() % 10_000).toList();
        assertThat(delays)
                .allMatch(delay -> delay <= 4_000)
                .anyMatch(delay -> delay != delays.get(0).longValue());
    }

    @Test
    void anApplicationsOwnKeysGoOnWorking() {
        String yaml = """
                declared: ${scheduling.cron}
                scheduling:
                  cron: "*/20 * * * * *"
                  pool: europe
                  cluster: [a, b]
                  tasks:
                    cleanup: {interval: 5000, timeout: 30}
                """;

        play(VirtualApplication.on(time, yaml).withBean("job", Job.class, Job::new), ofSeconds(45));

        assertThat(starts).isEqualTo(seconds("20 40"));
    }

    private ApplicationContextRunner job(String settings) {
        return application("{tasks: {job.run: " + settings + "}}");
    }

    private ApplicationContextRunner application(String settings) {
        return VirtualApplication.on(time, "scheduling: " + settings).withBean("job", Job.class, Job::new);
    }

    private TaskStatus play(ApplicationContextRunner application, Duration length) {
        AtomicReference<TaskStatus> status = new AtomicReference<>();
        application.run(context -> {
            time.advance(length);
            status.set(context.getBean(TaskControl.class).status("job.run"));
        });
        return status.get();
    }

    private static List<Duration> seconds(String list) {
        return Arrays.stream(list.split(" "))
                .map(second -> ofSeconds(Long.parseLong(second)))
                .toList();
    }
}
