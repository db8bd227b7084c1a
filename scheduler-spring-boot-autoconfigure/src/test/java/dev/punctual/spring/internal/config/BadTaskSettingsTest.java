package dev.punctual.spring.internal.config;

import static dev.punctual.spring.internal.config.Sources.resolve;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.punctual.VirtualTime;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadTaskSettingsTest {

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "timeout|30|Write 30ms, 30s",
                "timeout|0|above zero",
                "fixed-rate|-5s|not negative",
                "fixed-delay|0s|above zero",
                "catch-up-limit|0|from 1 to",
                "retry.max-attempts|1001|from 1 to 1,000",
                "misfire|skip|one of: fire-once, catch-up, drop",
                "zone|Europe/Berlim|'Europe/Berlin'",
                "cron|30 2 * * *|'0 30 2 * * *'",
                "timout|30s|Write 'timeout'",
                "max-attempts|3|Write 'retry.max-attempts'",
                "retyr.backoff|3s|Write 'retry.backoff'",
                "retry.delay|3s|Write one of: enabled, cron",
                "pool|heavy|set scheduling.pools.heavy.size=1",
                "skip-when|holidays|Declare a bean of type Predicate<Instant>",
                "colour|red|Write one of: enabled, cron"
            })
    void aRefusalNamesTheKeyTheValueAndTheFix(String setting, String value, String fix) {
        String key = "scheduling.tasks.job.run." + setting;

        assertRefused(() -> resolve(Sources.with(key + "=" + value), "job.run"), key, "is '" + value + "'", fix);
    }

    @Test
    void aRefusalNamesTheVariable() {
        assertRefused(
                () -> resolve(Sources.with("SCHEDULING_TASKS_JOB_FIXED_RAET=5s"), "job"),
                "SCHEDULING_TASKS_JOB_FIXED_RAET",
                "Write 'fixed-rate'");
    }

    @Test
    void twoSchedulesAreRefused() {
        TaskSettingsSource source =
                Sources.with("scheduling.tasks.job.cron=@daily", "scheduling.tasks.job.fixedRate=5s");

        assertRefused(() -> resolve(source, "job"), "Task 'job' has two schedules", "'@daily'", "'5s'", "Keep one");
    }

    @Test
    void aKeyThatFitsTwoNamesIsRefusedButOneNameMayComeTwice() {
        TaskSettingsSource source = Sources.with("scheduling.tasks.sync-all.timeout=5s");
        assertThat(resolve(source, "syncAll")).isEqualTo(resolve(source, "syncAll"));

        assertRefused(() -> resolve(source, "sync_all"), "fits two tasks, 'syncAll' and 'sync_all'", "@TaskName");
    }

    @Test
    void aBadDefaultIsRefusedEvenWithNoTask() {
        assertRefused(Sources.with("scheduling.defaults.grace=5")::reportUnused, "scheduling.defaults.grace");
    }

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.tasks.job.zone", "scheduling.defaults.zone"})
    void aZoneWithSeveralMeaningsIsRefused(String key) {
        assertRefused(() -> resolve(Sources.with(key + "=BST"), "job"), key, "Europe/London", "Asia/Dhaka");
    }

    @Test
    void aValueCannotAddALineToTheRefusal() {
        assertRefused(() -> resolve(Sources.with("scheduling.tasks.job.zone=a\nb"), "job"), "is 'a b'");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "*/5 * * * *|``|'0 */5 * * * *'",
                "0 0 2 * * *|Europe/Berlim|'Europe/Berlin'",
                "0 0 2 * * *|europe/berlin|Write 'Europe/Berlin'",
                "0 0 2 * * *|+02:00|Write 'GMT+02:00'"
            })
    void anAnnotationsCronAndZoneAreChecked(String expression, String zone, String fix) {
        assertRefused(() -> Sources.with().checkCron("job.run", expression, zone), "task 'job.run'", fix);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "scheduling.pool.sise=2|Did you mean scheduling.pool.size?",
                "scheduling.state.dir=state|Did you mean scheduling.state.directory?",
                "scheduling.state-dir=state|Did you mean scheduling.state.directory?",
                "SCHEDULING_STATE_DIR=state|Did you mean scheduling.state.directory?",
                "scheduling.state.path=state|Did you mean scheduling.state.directory?",
                "scheduling.pool.max=4|Did you mean scheduling.pool.max-size?",
                "scheduling.cluster.init-schema=always|Did you mean scheduling.cluster.initialize-schema?",
                "scheduling.thread-prefix=jobs-|Did you mean scheduling.thread-name-prefix?",
                "scheduling.pools.heavy.max=4|Did you mean scheduling.pools.heavy.max-size?",
                "scheduling.defaults.retry.attempts=3|Did you mean scheduling.defaults.retry.max-attempts?",
                "scheduling.pool-size=2|Did you mean scheduling.pool.size?",
                "SCHEDULING_POOL_MAXSISE=2|Did you mean scheduling.pool.max-size?",
                "scheduling.pools.heavy.sise=2|Did you mean scheduling.pools.heavy.size?",
                "scheduling.pool.heavy.size=2|Did you mean scheduling.pools.heavy.size?",
                "scheduling.tasks.job.old.scope=cluster|If the task was renamed, it now runs on every replica",
                "scheduling.defaults.timout=2s|Did you mean scheduling.defaults.timeout?",
                "scheduling.default.timeout=2s|Did you mean scheduling.defaults.timeout?",
                "scheduling.task.job.run.timeout=2s|Did you mean scheduling.tasks.job.run.timeout?",
                "scheduling.defaults.cron=@daily|a schedule cannot be a default",
                "scheduling.tasks.job.rum.timeout=2s|there is no task 'job.rum'. The nearest name is 'job.run'.",
                "scheduling.tasks.job.run.pool.size=2|task 'job.run' has no setting 'pool.size'",
                "scheduling.tasks.job.run.cron=0 0 0 30 2 *|Task 'job.run' will never run"
            })
    void whatHasNoEffectIsWarnedOf(String pair, String warning) {
        assertThat(warningsOfStartUp(pair)).singleElement().asString().contains(warning);
    }

    @Test
    void ourKeysAndAnApplicationsOwnGetNoWarning() {
        assertThat(warningsOfStartUp(
                        "scheduling.pool.maxSize=2",
                        "SCHEDULING_POOL_KEEP_ALIVE=1m",
                        "scheduling.defaults.retry.backoff=1m",
                        "scheduling.tasks.job.run.timeout=1m",
                        "SCHEDULING_TASKS_JOB_RUN_TIMEOUT=2m",
                        "scheduling.cron=0 0 * * *",
                        "scheduling.cron.enabled=${scheduling.cron.enabled}",
                        "scheduling.pool=europe",
                        "scheduling.defaults=none",
                        "scheduling.defaults.owner=ops",
                        "scheduling.defaults.pool=europe",
                        "scheduling.pools.europe.owner=ops",
                        "scheduling.state.owner=ops",
                        "scheduling.state=on",
                        "scheduling.name=jobs",
                        "scheduling.interval=5s",
                        "scheduling.check-interval=5s",
                        "scheduling.defaults.delay=5s",
                        "scheduling.tasks=all",
                        "scheduling.tasks[0].name=cleanup",
                        "scheduling.tasks.cleanup.interval=5000",
                        "scheduling.tasks.job.run=true"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scheduling~:\n  pool.size: 2",
                "scheduling:\n  tasks~:\n    job.run.timeout: 1s",
                "scheduling:\n  pool:\n    size:~2",
                "scheduling:\n~~pool.size: 2",
                "scheduling:~pool.size: 2"
            })
    void aNoBreakSpaceIsNamed(String yaml) {
        List<String> warnings = Logged.warningsDuring(() -> VirtualApplication.on(
                        VirtualTime.create(), "other~: 1\n".concat(yaml).replace('~', '\u00a0'))
                .run(context -> assertThat(context).hasNotFailed()));

        assertThat(warnings)
                .filteredOn(warning -> warning.contains("U+00A0 (NO-BREAK SPACE)"))
                .singleElement()
                .asString()
                .contains("may have no effect");
    }

    @ParameterizedTest
    @CsvSource({"cron, '1,001 characters. Write at most 1,000.'", "zone, '1,001 characters. Write at most 100.'"})
    void aHugeCronOrZoneIsRefusedWithoutBeingRepeated(String setting, String refusal) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(
                        () -> resolve(Sources.with("scheduling.tasks.job." + setting + "=" + "1".repeat(1_001)), "job"))
                .withMessageContaining(refusal)
                .withMessageNotContaining("1".repeat(201));
    }

    @Test
    void warningsDoNotFloodTheLog() {
        String[] pairs = IntStream.range(0, 100)
                .mapToObj(number -> "scheduling.tasks.gone" + number + ".timeout=1s")
                .toArray(String[]::new);

        assertThat(warningsOfStartUp(pairs)).hasSize(21).last().asString().startsWith("More keys");
    }

    private static List<String> warningsOfStartUp(String... pairs) {
        TaskSettingsSource source = Sources.with(pairs);
        return Logged.warningsDuring(() -> {
            resolve(source, "heartbeat.send");
            resolve(source, "job.run");
            source.reportUnused();
        });
    }

    private static void assertRefused(ThrowingCallable call, String... parts) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(call)
                .withMessageContainingAll(parts);
    }
}
