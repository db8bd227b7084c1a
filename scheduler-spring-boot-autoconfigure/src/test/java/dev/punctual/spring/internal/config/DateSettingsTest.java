package dev.punctual.spring.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.PropertiesPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.scheduling.annotation.Scheduled;

/** {@code starts}, {@code ends}, {@code every} and {@code skip-to} in an application, from Tuesday 1 January 2030. */
class DateSettingsTest {

    private static final ZoneId TOKYO = ZoneId.of("Asia/Tokyo");
    private static final KeySchedule FRIDAYS = KeySchedule.cron("0 0 9 * * FRI", ZoneOffset.UTC);

    private final List<String> runs = new ArrayList<>();
    private VirtualTime time = at("2030-01-01T00:00:00Z");

    class Jobs {

        @TaskName("job")
        @Scheduled(cron = "0 0 9 * * FRI", zone = "UTC")
        void job() {
            runs.add(CurrentFire.get().due().toString().substring(5, 10));
        }

        @KeyedTask("invoice")
        void invoice(String key) {
            runs.add(key + " " + CurrentFire.get().due().toString().substring(5, 10));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{starts: 2030-01-11, ends: 2030-02-08, every: 2}",
                "{starts: '2030-01-11', ends: \"2030-02-08\", every: '2'}",
                "{starts: 20300105, ends: 2030-02-08 09:00:00, every: 2}",
                "{starts: 2030-01-11T09:00:00Z, ends: 2030-02-08T18:00:00+09:00, every: 2}"
            })
    void bothBoundsAreInclusiveHoweverTheyAreWritten(String settings) {
        application("scheduling.tasks.job: " + settings).run(context -> {
            time.advance(Duration.ofDays(90));
            assertThat(runs).containsExactly("01-11", "01-25", "02-08");
            assertThat(tasks(context).status("job").state()).isEqualTo(TaskStatus.State.FINISHED);
        });
    }

    @Test
    void datesComeFromEnvironmentVariablesAndNoneOptsOutOfADefault() {
        Map<String, Object> variables = Map.of(
                "SCHEDULING_TASKS_JOB_STARTS", "2030-01-05 00:00",
                "SCHEDULING_TASKS_JOB_ENDS", "NONE",
                "SCHEDULING_TASKS_JOB_SKIP_WHEN", "fridays",
                "SCHEDULING_TASKS_JOB_SKIPTO", "NEXT_DAY");
        application("scheduling.defaults.ends: 2030-01-06")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)))
                .run(context -> time.advance(Duration.ofDays(20)));
        assertThat(runs).containsExactly("01-12", "01-19");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "{starts: 01/02/2030} | starts | 2030-02-01 or 2030-01-02",
                "{starts: 2030-02-01, ends: 2030-01-31} | ends | Swap them",
                "{every: 2} | every | Set 'starts'",
                "{every: 0, starts: 2030-01-01} | every | from 1 to 1,000",
                "{every: 2, starts: 2030-01-01, fixed-rate: 1h} | every | Give a cron",
                "{skip-to: next-day} | skip-to | Set the task's 'skip-when'",
                "{skip-to: monday, skip-when: fridays} | skip-to | none, previous-day, next-day"
            })
    void aMistakeStopsStartUpWithItsKeyAndTheFix(String settings, String key, String fix) {
        application("scheduling.tasks.job: " + settings)
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                        .isInstanceOf(InvalidSettingException.class)
                        .hasMessageContainingAll("scheduling.tasks.job." + key, fix));
    }

    @Test
    void aDateThatAYamlParserHasMadeAnInstantOfIsToBeQuoted() {
        YamlPropertiesFactoryBean parser = new YamlPropertiesFactoryBean();
        parser.setResources(
                new ByteArrayResource("scheduling.tasks.job.ends: 2030-01-31".getBytes(StandardCharsets.UTF_8)));

        application("other: 1")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new PropertiesPropertySource("imported", parser.getObject())))
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                        .hasMessageContainingAll("scheduling.tasks.job.ends", "in quotes"));
    }

    @Test
    void aRateReadsItsDatesInTheTasksZoneAndTheForecastStopsAtTheEnd() {
        application("""
                        scheduling.defaults.skip-to: next-day
                        scheduling.tasks.job: {fixed-rate: 1s, zone: Asia/Tokyo, starts: 2030-01-03, ends: 2030-01-04,
                          expected-duration: 1ms}
                        """).run(context -> {
            TaskStatus job = tasks(context).status("job");
            assertThat(job.schedule()).isEqualTo("fixed-rate PT1S, from 2030-01-03, until 2030-01-04, in Asia/Tokyo");
            assertThat(job.nextFires())
                    .startsWith(
                            LocalDate.parse("2030-01-03").atStartOfDay(TOKYO).toInstant());
            assertThat(Forecaster.forecast(context.getBean(EngineAccess.class).engine(), Duration.ofDays(300), null)
                            .tasks())
                    .extracting(task -> task.fires().started())
                    .containsExactly(2 * 86_400L);
        });
    }

    @Test
    void aTaskThatHasEndedGoesOnAfterARescheduleAndEndsAgainAfterAReset() {
        application("scheduling.tasks.job: {starts: 2030-01-04, ends: 2030-01-05, every: 2}")
                .run(context -> {
                    time.advance(Duration.ofDays(7));
                    KeySchedule longer = FRIDAYS.ends(LocalDate.parse("2030-02-01"));
                    assertThat(tasks(context).preview("job", longer))
                            .map(Instant::toString)
                            .containsExactly("2030-01-18T09:00:00Z", "2030-02-01T09:00:00Z");
                    tasks(context).reschedule("job", longer);
                    time.advance(Duration.ofDays(14));
                    tasks(context).reset("job");
                    time.advance(Duration.ofDays(30));

                    assertThat(runs).containsExactly("01-04", "01-18");
                    assertThat(tasks(context).status("job").state()).isEqualTo(TaskStatus.State.FINISHED);
                });
    }

    @Test
    void aKeyTakesItsOwnDatesOverThoseOfItsMethodAndKeepsThemOverARestart(@TempDir Path directory) {
        String yaml = """
                scheduling.state.directory: '%s'
                scheduling.tasks.job.enabled: false
                scheduling.tasks.invoice: {skip-when: fridays, skip-to: next-day, ends: %s}
                """;
        application(yaml.formatted(directory, "2030-01-31")).run(context -> {
            schedules(context).put("invoice", "a", FRIDAYS);
            KeySchedule own = FRIDAYS.starts(LocalDate.parse("2030-01-02")).ends("2030-01-18");
            schedules(context).put("invoice", "b", own.every(2).skipTo(KeySchedule.SkipTo.PREVIOUS_DAY));
            time.advanceTo(Instant.parse("2030-01-04T12:00:00Z"));
        });
        time = at("2030-01-04T13:00:00Z");
        application(yaml.formatted(directory, "2030-01-11")).run(context -> time.advance(Duration.ofDays(60)));

        assertThat(runs).containsExactly("b 01-03", "a 01-05", "a 01-12", "b 01-17");
    }

    @Test
    void aLaterEndOfTheMethodBringsBackOnlyTheKeysThatHaveNoneOfTheirOwn(@TempDir Path directory) {
        String yaml = "scheduling: {state.directory: '%s', tasks: {job.enabled: false, invoice.ends: %s}}";
        application(yaml.formatted(directory, "2030-01-05")).run(context -> {
            schedules(context).put("invoice", "a", FRIDAYS);
            schedules(context).put("invoice", "b", FRIDAYS.ends("2030-01-05"));
            schedules(context).putOnce("invoice", "c", time.now());
            time.advance(Duration.ofDays(7));
        });
        time = at("2030-01-09T00:00:00Z");
        application(yaml.formatted(directory, "2030-01-12")).run(context -> time.advance(Duration.ofDays(30)));

        assertThat(runs).containsExactly("c 01-01", "a 01-04", "b 01-04", "a 01-11");
    }

    @Test
    void aRenewedKeyKeepsItsRhythmAndOneThatHadEndedBeginsAnew() {
        KeySchedule term = KeySchedule.fixedRate(Duration.ofDays(10)).ends("2030-01-15");
        application("scheduling.tasks.job.enabled: false").run(context -> {
            List.of("a", "b").forEach(key -> schedules(context).put("invoice", key, term));
            time.advance(Duration.ofDays(13));
            schedules(context).put("invoice", "a", term.ends("2030-01-25"));
            time.advance(Duration.ofDays(4));
            schedules(context).put("invoice", "b", term);
            assertThat(tasks(context).status("invoice.b").state()).isEqualTo(TaskStatus.State.FINISHED);
            schedules(context).put("invoice", "b", term.ends("2030-01-25"));
            time.advance(Duration.ofDays(60));
        });

        assertThat(runs).containsExactly("a 01-01", "b 01-01", "a 01-11", "b 01-11", "b 01-18", "a 01-21");
    }

    @Test
    void aPutWithDatesThatCannotWorkIsRefusedWithTheFix() {
        application("other: 1").run(context -> {
            Map.of(
                            FRIDAYS.starts("01/02/2030"), "2030-02-01 or 2030-01-02",
                            FRIDAYS.starts("2030-02-01").ends("2030-01-01"), "Swap them",
                            FRIDAYS.every(2), "Set 'starts'",
                            FRIDAYS.every(0), "from 1 to 1,000",
                            FRIDAYS.skipTo(KeySchedule.SkipTo.NEXT_DAY), "Set the task's 'skip-when'")
                    .forEach((schedule, fix) -> assertThatIllegalArgumentException()
                            .isThrownBy(() -> schedules(context).put("invoice", "a", schedule))
                            .withMessageContaining(fix));
            assertThat(tasks(context).find("invoice.a")).isEmpty();
        });
    }

    private ApplicationContextRunner application(String yaml) {
        Predicate<Instant> fridays = fire -> fire.atZone(ZoneOffset.UTC).getDayOfWeek() == DayOfWeek.FRIDAY;
        return VirtualApplication.on(time, yaml)
                .withBean(Jobs.class, Jobs::new)
                .withBean("fridays", Predicate.class, () -> fridays);
    }

    private static VirtualTime at(String start) {
        return VirtualTime.startingAt(Instant.parse(start), ZoneOffset.UTC);
    }

    private static TaskControl tasks(ApplicationContext context) {
        return context.getBean(TaskControl.class);
    }

    private static KeyedSchedules schedules(ApplicationContext context) {
        return context.getBean(KeyedSchedules.class);
    }
}
