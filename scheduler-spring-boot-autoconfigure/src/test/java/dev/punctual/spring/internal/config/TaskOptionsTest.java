package dev.punctual.spring.internal.config;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.config.PunctualProperties.Pool;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.util.ReflectionUtils;

/** Settings beside the method, the pools and calendars that settings name, and reading them all anew. */
class TaskOptionsTest {

    private static final String OWN = "scheduling.tasks.job.";

    private final MockEnvironment environment = new MockEnvironment();
    private final TaskSettingsSource source = new TaskSettingsSource(
            environment,
            new AnnotationConfigApplicationContext(Calendars.class).getBeanFactory(),
            ZoneId::systemDefault);

    @Retention(RetentionPolicy.RUNTIME)
    @TaskOptions(scope = "cluster", timeout = "1m")
    @interface ClusterJob {}

    interface Methods {
        @TaskOptions(timeout = "2m", jitter = "${jitter:3s}", retryMaxAttempts = "4")
        void plain();

        @ClusterJob
        @TaskOptions(timeout = "2m")
        void composed();

        @TaskOptions(timeout = "30")
        void bad();

        @TaskOptions(pool = "heavy-jobs")
        void pooled();

        @TaskOptions(timeout = "${scheduling.tasks.job.limit}", grace = "${scheduling.defaults.grace}")
        void borrowing();
    }

    static class Calendars {
        @Bean
        Predicate<Instant> publicHolidays() {
            return Instant.EPOCH::equals;
        }

        @Bean
        Predicate<Instant> broken() {
            return fire -> {
                throw new AssertionError("no calendar");
            };
        }

        @Bean
        Predicate<Object> always() {
            return fire -> true;
        }

        @Bean
        Predicate<LocalDate> days() {
            return day -> true;
        }

        @Bean
        String text() {
            return "";
        }
    }

    @Test
    void everySettingButTheScheduleIsAnAttribute() {
        assertThat(TaskOptions.class.getDeclaredMethods())
                .extracting(
                        attribute -> TaskKeys.BINDER.spelt(attribute.getName()).orElseThrow())
                .containsExactlyInAnyOrderElementsOf(TaskKeys.BINDER.keys().stream()
                        .filter(key -> !TaskKeys.SCHEDULES.contains(key))
                        .toList());
    }

    @Test
    void theTasksKeyWinsOverTheAnnotationAndThatOverTheDefault() {
        set(OWN + "timeout=5m", "scheduling.defaults.jitter=9s", "scheduling.defaults.grace=7s", "jitter=4s");
        declare("plain");

        assertThat(settings())
                .extracting(
                        TaskSettings::timeout,
                        TaskSettings::jitter,
                        TaskSettings::grace,
                        settings -> settings.retry().maxAttempts())
                .containsExactly(ofMinutes(5), ofSeconds(4), ofSeconds(7), 4);
        assertThat(settings().sources()).containsOnlyKeys("timeout", "jitter", "grace", "retry.max-attempts");
        assertThat(settings().sources().get("timeout")).startsWith(OWN + "timeout");
        assertThat(settings().sources().get("grace")).startsWith("scheduling.defaults.grace");
        assertThat(settings().sources().get("jitter"))
                .isEqualTo("@TaskOptions(jitter) on " + Methods.class.getName() + ".plain");
    }

    @Test
    void aDirectAnnotationLosesNothingOfAComposedOne() {
        declare("composed");

        assertThat(settings())
                .extracting(TaskSettings::scope, TaskSettings::timeout)
                .containsExactly(Scope.CLUSTER, ofMinutes(2));
    }

    @Test
    void aBadAttributeNamesTheMethodEvenWhenAKeyHidesIt() {
        set(OWN + "timeout=5m");
        declare("bad");

        assertRefused("@TaskOptions(timeout) on", "Methods.bad is '30'", "Write 30ms, 30s");
    }

    @Test
    void aKeyThatAnAttributeReadsIsNotRefusedAndASettingStaysOne() {
        set(OWN + "limit=5m", "scheduling.defaults.grace=7s");
        declare("borrowing");

        assertThat(settings().timeout()).isEqualTo(ofMinutes(5));
        assertThat(source.defaults().grace()).isEqualTo(ofSeconds(7));
    }

    @Test
    void aTaskFromCodeTakesItsOwnKeysAndNoDefault() {
        set(OWN + "jitter=1s", "scheduling.defaults.timeout=1s");

        assertThat(source.resolveWithoutDefaults("job", Sources.DECLARED, null, null)
                        .settings())
                .extracting(TaskSettings::jitter, TaskSettings::timeout)
                .containsExactly(ofSeconds(1), null);
    }

    @ParameterizedTest
    @CsvSource({
        "scheduling.defaults.dedicated-thread=true, heavyJobs, false",
        "scheduling.tasks.job.dedicated-thread=true, , true",
        "scheduling.tasks.job.pool=none, , false"
    })
    void aPoolIsFoundHoweverSpeltAndTheUpperOfPoolAndDedicatedThreadWins(
            String pair, String pool, boolean isDedicated) {
        set("scheduling.pools.heavyJobs.size=1", pair);
        declare("pooled");

        assertThat(settings())
                .extracting(TaskSettings::pool, TaskSettings::dedicatedThread)
                .containsExactly(pool, isDedicated);
    }

    @Test
    void aVariableAndAFileSetOnePool() {
        assertThat(PunctualProperties.bind(Environments.with(
                                "SCHEDULING_POOLS_HEAVY_JOBS_MAX_SIZE=4", "scheduling.pools.heavy-jobs.size=2"))
                        .pools())
                .containsOnlyKeys("heavy-jobs")
                .extractingByKey("heavy-jobs")
                .extracting(Pool::size, Pool::maxSize)
                .containsExactly(2, 4);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "scheduling.tasks.job.pool=haevy|The nearest name is 'heavy'",
                "scheduling.defaults.pool=haevy|The nearest name is 'heavy'",
                "scheduling.tasks.job.pool=big scheduling.pools.big.size=0|from 1 to 10,000",
                "scheduling.tasks.job.pool=heavy scheduling.tasks.job.dedicated-thread=true|Keep one of pool and dedicated-thread",
                "scheduling.tasks.job.skip-when=publicHoliday|The nearest Predicate<Instant> bean is 'publicHolidays'",
                "scheduling.tasks.job.skip-when=days|no Predicate<Instant>",
                "scheduling.tasks.job.skip-when=text|no Predicate<Instant>"
            })
    void aBadPoolOrCalendarIsRefused(String pairs, String fix) {
        set("scheduling.pools.heavy.size=1");
        set(pairs.split(" "));

        assertRefused(fix);
    }

    @ParameterizedTest
    @CsvSource({"publicHolidays, false", "public-holidays, false", "always, true"})
    void aCalendarIsItsBean(String name, boolean skipsAnyOther) {
        set(OWN + "skip-when=" + name);

        assertThat(settings().skipWhen().accepts().test(Instant.EPOCH)).isTrue();
        assertThat(settings().skipWhen().accepts().test(Instant.MAX)).isEqualTo(skipsAnyOther);
        assertThat(settings()).isEqualTo(settings());
    }

    @Test
    void aCalendarThatThrowsSkipsNothingAndDoesNotFloodTheLog() {
        set(OWN + "skip-when=broken");

        try (Logged logged = Logged.fromNow()) {
            assertThat(Stream.generate(() -> Instant.EPOCH).limit(500))
                    .noneMatch(settings().skipWhen().accepts());
            assertThat(logged.text().lines().filter(line -> line.contains("'broken' threw")))
                    .hasSize(3);
        }
    }

    @Test
    void aReloadTakesNewValuesAndANewKindOfSchedule() {
        set(OWN + "cron=@daily");
        declare("plain");
        settings();

        assertThat(reloadWith(OWN + "cron=", OWN + "fixed-rate=5s", "jitter=8s", "scheduling.defaults.grace=6s"))
                .isEmpty();
        assertThat(Sources.resolve(source, "job").schedule()).isEqualTo(Schedule.fixedRate(ofSeconds(5)));
        assertThat(settings())
                .extracting(TaskSettings::jitter, TaskSettings::grace)
                .containsExactly(ofSeconds(8), ofSeconds(6));
    }

    @ParameterizedTest
    @CsvSource({
        "scheduling.tasks.job.timeout=30, needs its unit",
        "scheduling.defaults.grace=soon, not a valid value",
        "jitter=-1s, not negative",
        "scheduling.tasks.job.fixed-rate=1s, two schedules",
        "scheduling.tasks.job.cron=x, six fields",
        "scheduling.tasks.job.scope=cluster, needs a restart",
        "scheduling.defaults.scope=cluster, needs a restart",
        "scheduling.tasks.job.pool=late, Restart the application"
    })
    void aReloadKeepsTheOldValueInPlaceOfABadOneAndTakesTheRest(String bad, String warning) {
        set(
                OWN + "cron=@daily",
                "scheduling.defaults.grace=6s",
                "scheduling.pools.early.size=1",
                "scheduling.defaults.pool=early");
        declare("plain");
        source.check("job");
        Declaration before = Sources.resolve(source, "job");

        assertThat(reloadWith(bad, OWN + "max-silence=1m", "scheduling.pools.late.size=1"))
                .singleElement()
                .asString()
                .contains(warning, "The old value stays");
        declare("plain");
        source.check("job");

        assertThat(settings().maxSilence()).isEqualTo(ofMinutes(1));
        assertThat(Sources.resolve(source, "job").schedule()).isEqualTo(before.schedule());
        assertThat(settings())
                .usingRecursiveComparison()
                .ignoringFields("maxSilence", "sources")
                .isEqualTo(before.settings());
    }

    @Test
    void aReloadChecksATasksValuesAgainstTheDefaultsThatComeWithThem() {
        set(OWN + "cron=@daily", "scheduling.defaults.ends=2030-12-31");
        settings();

        assertThat(reloadWith("scheduling.defaults.ends=2031-12-31", OWN + "starts=2031-01-01"))
                .isEmpty();
        assertThat(Sources.resolve(source, "job").schedule().toString()).endsWith("from 2031-01-01, until 2031-12-31");

        assertThat(reloadWith("scheduling.defaults.starts=2031-02-01", OWN + "starts=", OWN + "every=2"))
                .isEmpty();
        assertThat(settings().every()).isEqualTo(2);

        assertThat(reloadWith("scheduling.defaults.starts=", OWN + "timeout=1m"))
                .singleElement()
                .asString()
                .contains("'every' needs 'starts'");
    }

    @ParameterizedTest
    @CsvSource({
        "fixed-rate=5s, fixed-rate= cron=@daily",
        "cron=@daily starts=2030-01-01 ends=2030-06-30, starts=2031-01-01 ends=2031-06-30",
        "cron=@daily starts=2031-01-01 ends=2031-06-30, starts=2030-01-01 ends=2030-06-30",
        "cron=@daily starts=2030-01-01 every=2, starts= every=",
        "pool=early, pool= dedicated-thread=true",
        "dedicated-thread=true, dedicated-thread= pool=early"
    })
    void aReloadTakesChangesThatBelongTogetherBesideABadValue(String before, String changes) {
        set("scheduling.pools.early.size=1");
        set(own(before));
        settings();

        assertThat(reloadWith(own(changes + " max-silence=30")))
                .singleElement()
                .asString()
                .contains("needs its unit");
        Declaration besideTheBadValue = Sources.resolve(source, "job");

        assertThat(reloadWith(own("max-silence="))).isEmpty();
        assertThat(besideTheBadValue).isEqualTo(Sources.resolve(source, "job"));
    }

    @ParameterizedTest
    @CsvSource({
        "cron=@daily, cron= fixed-rate=30",
        "cron=@daily zone=UTC, cron=@weekly zone=Europe/Berlim",
        "cron=@daily, misfire=drop grace=30"
    })
    void aReloadTakesNoHalfOfChangesThatBelongTogether(String before, String changes) {
        set(own(before));
        Declaration old = Sources.resolve(source, "job");

        assertThat(reloadWith(own(changes))).singleElement().asString().contains("The old value stays");
        assertThat(Sources.resolve(source, "job")).isEqualTo(old);
    }

    @Test
    void aReloadKeepsADefaultThatATaskCannotDoWithout() {
        set(OWN + "cron=@daily", OWN + "every=2", "scheduling.defaults.starts=2031-02-01");
        settings();

        assertThat(reloadWith("scheduling.defaults.starts=", OWN + "enabled=false"))
                .singleElement()
                .asString()
                .contains("'every' needs 'starts'");
        assertThat(settings().enabled()).isFalse();

        reloadWith("scheduling.defaults.starts=2031-02-01", OWN + "scope=cluster");
        assertThat(settings().scope()).isEqualTo(TaskSettings.Scope.NODE);
    }

    @Test
    void aReloadSurvivesAnUnknownSettingUntilItIsMended() {
        set(OWN + "timeout=1m");
        settings();

        assertThat(reloadWith(OWN + "timout=2m")).singleElement().asString().contains("Write 'timeout'", "keeps all");
        assertThat(settings().timeout()).isEqualTo(ofMinutes(1));
        assertThat(reloadWith(OWN + "timout=", OWN + "timeout=2m")).isEmpty();
        assertThat(settings().timeout()).isEqualTo(ofMinutes(2));
    }

    @Test
    void aReloadLetsAMethodThatWasRefusedBeScheduledOnceItIsMended() {
        set(OWN + "timout=1m");
        declare("plain");
        assertRefused("Write 'timeout'");

        assertThat(reloadWith(OWN + "timout=")).isEmpty();
        assertThat(settings().timeout()).isEqualTo(ofMinutes(2));
    }

    @Test
    void theRecordsCanBeBoundAheadOfTime() {
        RuntimeHints hints = new RuntimeHints();
        new BindingHints().registerHints(hints, null);

        assertThat(List.of(Pool.class, TaskSettings.Retry.class))
                .allMatch(type -> RuntimeHintsPredicates.reflection()
                        .onConstructor(type.getDeclaredConstructors()[0])
                        .test(hints));
    }

    private static String[] own(String pairs) {
        return Stream.of(pairs.split(" ")).map(pair -> OWN + pair).toArray(String[]::new);
    }

    private void set(String... pairs) {
        Stream.of(pairs).map(pair -> pair.split("=", 2)).forEach(pair -> environment.setProperty(pair[0], pair[1]));
    }

    private List<String> reloadWith(String... pairs) {
        set(pairs);
        return Logged.warningsDuring(() -> Sources.reload(source, "job"));
    }

    private void declare(String method) {
        source.declare("job", ReflectionUtils.findMethod(Methods.class, method));
    }

    private TaskSettings settings() {
        return Sources.resolve(source, "job").settings();
    }

    private void assertRefused(String... parts) {
        assertThatExceptionOfType(InvalidSettingException.class)
                .isThrownBy(() -> source.check("job"))
                .withMessageContainingAll(parts);
    }
}
