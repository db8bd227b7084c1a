package dev.punctual.spring.internal.config;

import static dev.punctual.spring.internal.config.Sources.CLOCK_ZONE;
import static dev.punctual.spring.internal.config.Sources.DECLARED;
import static dev.punctual.spring.internal.config.Sources.resolve;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.support.CronTrigger;

class TaskSettingsSourceTest {

    private static final String NIGHTLY = "0 0 2 * * *";
    private static final Declaration UNTOUCHED = new Declaration(DECLARED, Duration.ZERO, TaskSettings.DEFAULTS);

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.tasks.job.run.", "scheduling.defaults."})
    void everySettingIsRead(String prefix) {
        String[] pairs = Stream.of(
                        "enabled=false",
                        "initial-delay=7s",
                        "misfire= Catch Up ",
                        "grace=2s",
                        "catch-up-limit=3",
                        "dst=SPRING",
                        "timeout=4s",
                        "jitter=5s",
                        "retry.max-attempts=6",
                        "retry.backoff=8s",
                        "dedicated-thread=TRUE",
                        "expected-duration=9s",
                        "max-silence=10s",
                        "scope=cluster",
                        "on-crash=abandon",
                        "keep-finished=11s")
                .map(prefix::concat)
                .toArray(String[]::new);
        TaskSettings expected = TaskSettings.DEFAULTS
                .with("enabled", false)
                .with("initialDelay", ofSeconds(7))
                .with("misfire", Misfire.CATCH_UP)
                .with("grace", ofSeconds(2))
                .with("catchUpLimit", 3)
                .with("dst", Dst.SPRING)
                .with("timeout", ofSeconds(4))
                .with("jitter", ofSeconds(5))
                .with("retry", new TaskSettings.Retry(6, ofSeconds(8)))
                .with("dedicatedThread", true)
                .with("expectedDuration", ofSeconds(9))
                .with("maxSilence", ofSeconds(10))
                .with("scope", Scope.CLUSTER)
                .with("onCrash", OnCrash.ABANDON)
                .with("keepFinished", ofSeconds(11));

        assertThat(resolve(Sources.with(pairs), "job.run"))
                .usingRecursiveComparison()
                .ignoringFields("settings.sources")
                .isEqualTo(new Declaration(DECLARED, ofSeconds(7), expected));
    }

    @ParameterizedTest
    @CsvSource({
        "reportJob.sendAll, scheduling.tasks.reportJob.sendAll.fixedRate",
        "reportJob.sendAll, scheduling.tasks.report-job.send-all.fixed-rate",
        "reportJob.sendAll, Scheduling.Tasks.REPORT_JOB.SENDALL.Fixed_Rate",
        "reportJob.sendAll, scheduling.tasks[reportJob.sendAll].fixed-rate",
        "reportJob.sendAll, scheduling.tasks.[reportJob.sendAll].fixed-rate",
        "reportJob.sendAll, SCHEDULING_TASKS_REPORTJOB_SENDALL_FIXEDRATE",
        "reportJob.sendAll, SCHEDULING_TASKS_REPORT_JOB_SEND_ALL_FIXED_RATE",
        "job.run-2, scheduling.tasks.job.run-2.fixed-rate",
        "job.run-2, SCHEDULING_TASKS_JOB_RUN_2_FIXED_RATE",
        "2027.close, scheduling.tasks.2027.close.fixed-rate",
        "job.timeout, scheduling.tasks.job.timeout.fixed-rate"
    })
    void aKeyFindsItsTaskHoweverItIsSpelt(String name, String key) {
        assertThat(resolve(Sources.with(key + "=5s"), name).schedule()).isEqualTo(Schedule.fixedRate(ofSeconds(5)));
    }

    @ParameterizedTest
    @CsvSource({
        "report, scheduling.tasks.report.nightly.timeout",
        "report, scheduling.tasks.report.retryAll.timeout",
        "report.sendAll, scheduling.tasks.reportSend.all.timeout",
        "job.run, SCHEDULING_TASKS_JOB_RUN_2_TIMEOUT",
        "anonymous, scheduling.tasks.anonymous.timeout",
        "anonymous, scheduling.defaults.timeout"
    })
    void aKeyForAnotherTaskIsNeitherTakenNorRefused(String name, String key) {
        assertThat(resolve(Sources.with(key + "=5s"), name).with(UNTOUCHED.role()))
                .isEqualTo(UNTOUCHED);
    }

    @ParameterizedTest
    @CsvSource({"2m, PT2M", "none,", "'', PT1M"})
    void aVariableWinsOverAFileAndATaskOverTheDefault(String variable, Duration timeout) {
        TaskSettingsSource source = Sources.with(
                "SCHEDULING_TASKS_JOB_TIMEOUT=" + variable,
                "scheduling.tasks.job.timeout=3m",
                "scheduling.defaults.timeout=1m");

        assertThat(resolve(source, "job").settings().timeout()).isEqualTo(timeout);
    }

    @Test
    void anEmptyValueHidesTheScheduleOfALowerSource() {
        TaskSettingsSource source = Sources.with(
                "SCHEDULING_TASKS_JOB_CRON=", "SCHEDULING_TASKS_JOB_FIXEDDELAY=5s", "scheduling.tasks.job.cron=@daily");

        assertThat(resolve(source, "job").schedule()).isEqualTo(Schedule.fixedDelay(ofSeconds(5)));
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/Rome, Europe/Oslo, Europe/Riga, Europe/Rome",
        "'', Europe/Oslo, Europe/Riga, Europe/Oslo",
        "'', , Europe/Riga, Europe/Riga",
        "'', , '', Asia/Tokyo"
    })
    void theZoneIsTheTasksElseTheDeclaredElseTheDefaultElseTheClocks(
            String own, ZoneId declared, String byDefault, ZoneId expected) {
        TaskSettingsSource source = Sources.with(
                "scheduling.tasks.job.zone=" + own,
                "scheduling.defaults.zone=" + byDefault,
                "scheduling.defaults.dst=spring");
        Schedule cron = Crons.parse(NIGHTLY, declared == null ? CLOCK_ZONE : declared, Dst.ONCE);

        assertThat(source.resolve("job", cron, declared, null).schedule())
                .isEqualTo(Crons.parse(NIGHTLY, expected, Dst.SPRING));
    }

    @Test
    void aTriggerBuiltInCodeTakesOnlyAZoneOfItsOwn() {
        TaskSettingsSource source =
                Sources.with("scheduling.defaults.zone=Europe/Riga", "scheduling.tasks.moved.zone=Europe/Rome");
        Schedule hidden = Crons.of(new CronTrigger(NIGHTLY), Clock.systemUTC());

        assertThat(source.resolve("kept", hidden, null, null).schedule()).isSameAs(hidden);
        assertThat(source.resolve("moved", hidden, null, null).schedule())
                .hasToString("cron " + NIGHTLY + " Europe/Rome");
    }

    @Test
    void theDefaultInitialDelayYieldsToADeclaredOneWhichYieldsToTheTasks() {
        TaskSettingsSource source =
                Sources.with("scheduling.defaults.initial-delay=1m", "scheduling.tasks.eager.initial-delay=0");

        assertThat(source.resolve("job", DECLARED, null, ofMinutes(2)).initialDelay())
                .isEqualTo(ofMinutes(2));
        assertThat(source.resolve("eager", DECLARED, null, ofMinutes(2)).initialDelay())
                .isZero();
    }

    @Test
    void aCronRevivesATaskAndADashTakesItsScheduleAway() {
        TaskSettingsSource source = Sources.with("scheduling.tasks.on.cron=" + NIGHTLY, "scheduling.tasks.off.cron=-");

        assertThat(source.resolve("on", Schedule.NONE, null, null).schedule())
                .hasToString("cron " + NIGHTLY + " Asia/Tokyo");
        assertThat(resolve(source, "off").schedule()).isEqualTo(Schedule.NONE);
    }

    @ParameterizedTest
    @CsvSource({
        "fixedRateString, ${scheduling.tasks.job.fixed-rate}, scheduling.tasks.job.fixedRate",
        "fixedDelayString, ${other:${scheduling.tasks.job.interval:1}}, scheduling.tasks.job.interval",
        "cron, 0 0/${scheduling.tasks.job.every} * * * *, SCHEDULING_TASKS_JOB_EVERY",
        "zone, #{'${scheduling.defaults.zone}'}, scheduling.defaults.zone",
        "initialDelayString, ${scheduling.defaults.initial-delay}, scheduling.defaults.initial-delay"
    })
    void aKeyThatAnAnnotationReadsIsLeftAlone(String attribute, String text, String key) {
        TaskSettingsSource source = Sources.with(key + "=5000");
        source.notePlaceholders(Sources.annotation(attribute, text));

        assertThat(resolve(source, "job")).isEqualTo(UNTOUCHED);
        assertThat(Logged.warningsDuring(source::reportUnused)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "scheduling.defaults.scope=cluster, true",
        "SCHEDULING_TASKS_JOB_RUN_SCOPE=CLUSTER, true",
        "scheduling.tasks.job.scope=node, false",
        "scheduling.tasks.job.scope=galaxy, false",
        "scheduling.scope=cluster, false",
        "scheduling.tasks.job.scope=cluster SCHEDULING_TASKS_JOB_SCOPE=node, false"
    })
    void clusterScopeIsFoundWithNoTaskAtHand(String pairs, boolean found) {
        assertThat(TaskSettingsSource.anyClusterScope(Environments.with(pairs.split(" "))))
                .isEqualTo(found);
    }
}
