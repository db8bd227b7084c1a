package dev.punctual.spring.keyed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.forecast.ForecastCache;
import dev.punctual.internal.forecast.ForecastWarning;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskSchedulerCustomizer;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Keyed schedules in node scope, on virtual time. Days are those of January 2030. */
class NodeKeysTest {

    private static final String DAILY = "0 0 8 * * *";
    private static final ZoneId UTC = ZoneId.of("UTC");

    class Reports {
        @KeyedTask("report")
        @TaskOptions(maxSilence = "2d")
        void send(String key) {
            runs.add(key + " " + CurrentFire.get().due().toString().substring(8, 16));
            duringRun.accept(key);
        }

        @TaskName("report.cleanUp")
        @Scheduled(cron = "0 0 0 1 6 *")
        void cleanUp() {}
    }

    @TempDir
    Path directory;

    private final List<String> runs = new CopyOnWriteArrayList<>();
    private Consumer<String> duringRun = key -> {};
    private VirtualTime time;
    private ApplicationContext context;
    private KeyedSchedules schedules;
    private TaskControl tasks;

    @Test
    void eachKeyRunsOnItsOwnSchedule() {
        run("01T00:00", () -> {
            schedules.putCron("report", "paris", DAILY, " europe/paris");
            schedules.putCron("report", "other", DAILY, UTC);
            schedules.putFixedRate("report", "rate", Duration.ofHours(9));
            schedules.putFixedDelay("report", "delay", Duration.ofDays(1));
            schedules.putOnce("report", "once", at("01T05:00"));
            time.advanceTo(at("01T10:00"));

            assertThat(runs)
                    .containsExactly(
                            "rate 01T00:00",
                            "delay 01T00:00",
                            "once 01T05:00",
                            "paris 01T07:00",
                            "other 01T08:00",
                            "rate 01T09:00");
            assertThat(tasks.names()).containsExactly("report", "report.cleanUp");
            assertThat(tasks.status("report").fires().started()).isEqualTo(6);
            assertThat(tasks.status("report.rate").fires().started()).isEqualTo(2);
            assertThat(method().keys("report.o", false, 1, 5).keys())
                    .extracting(ManagedTask::name)
                    .containsExactly("report.other");
            assertThatIllegalStateException()
                    .isThrownBy(() -> tasks.run("report"))
                    .withMessageContaining("report.<key>");
        });
    }

    @Test
    void theSameScheduleChangesNothingAndAnotherKeepsTheLedger() {
        run("01T00:00", () -> {
            schedules.putFixedRate("report", "a", Duration.ofHours(2));
            time.advance(Duration.ofHours(1));
            schedules.putFixedRate("report", "a", Duration.parse("PT120M"));
            time.advance(Duration.ofHours(1));
            schedules.putCron("report", "a", DAILY, UTC);
            time.advanceTo(at("01T09:00"));
            schedules.putOnce("report", "a", at("01T11:00"));
            schedules.putOnce("report", "a", at("01T10:00"));
            time.advanceTo(at("01T12:00"));
            schedules.putOnce("report", "a", at("01T10:00"));
            time.advanceTo(at("01T13:00"));
            schedules.putOnce("report", "a", at("01T14:00"));
            time.advanceTo(at("03T00:00"));

            assertThat(runs).containsExactly("a 01T00:00", "a 01T02:00", "a 01T08:00", "a 01T10:00", "a 01T14:00");
            assertThat(tasks.status("report.a").fires().started()).isEqualTo(5);
        });
    }

    @Test
    void aRunMayPutOrRemoveItsOwnKey() {
        duringRun = key -> {
            if (runs.size() < 3) {
                schedules.putOnce("report", key, time.now().plusSeconds(3600));
            } else {
                schedules.remove("report", key);
            }
        };
        run("01T00:00", () -> {
            schedules.putOnce("report", "a", at("01T01:00"));
            time.advance(Duration.ofDays(1));

            assertThat(runs).containsExactly("a 01T01:00", "a 01T02:00", "a 01T03:00");
            assertThat(tasks.find("report.a")).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFailureOfAKeyThatIsRemovedBeforeItsRetryIsRecorded(boolean keepsState) {
        duringRun = key -> {
            if (key.equals("inRun")) {
                schedules.remove("report", key);
            }
            throw new IllegalStateException("declined");
        };
        run(
                "01T00:00",
                () -> {
                    schedules.putOnce("report", "inRun", time.now());
                    schedules.putOnce("report", "inWait", time.now());
                    time.advance(Duration.ZERO);
                    schedules.remove("report", "inWait");
                    time.advance(Duration.ofMinutes(1));

                    assertThat(runs).hasSize(2);
                    assertThat(tasks.findings(Duration.ofHours(1)))
                            .extracting(TaskFindings.Finding::kind)
                            .containsExactly(TaskFindings.Kind.FAILED);
                    assertThat(context.getBean(MeterRegistry.class)
                                    .get("scheduling.task.runs")
                                    .tags("task", "report", "outcome", "failure")
                                    .timer()
                                    .count())
                            .isEqualTo(2);
                },
                "scheduling.tasks.report.retry.max-attempts=3",
                "scheduling.state.directory=" + (keepsState ? directory : ""));
    }

    @Test
    void theFiresThatAKeyLosesWhileItWaitsForARetryAreFound() {
        duringRun = key -> assertThat(key).isEmpty();
        run(
                "01T00:00",
                () -> {
                    schedules.putCron("report", "quieter", DAILY, UTC);
                    time.advance(Duration.ofSeconds(1));
                    schedules.putCron("report", "a", "0 * * * * *", UTC);
                    time.advance(Duration.ofMinutes(30));

                    assertThat(method().counts().missed(MissReason.OVERRUN)).isEqualTo(29);
                    assertThat(tasks.findings(Duration.ofHours(1)))
                            .extracting(TaskFindings.Finding::kind, TaskFindings.Finding::task)
                            .contains(tuple(TaskFindings.Kind.MISSED, "report.a"));
                },
                "scheduling.tasks.report.retry.max-attempts=2",
                "scheduling.tasks.report.retry.backoff=1h");
    }

    @Test
    void metersAndSilenceAreByMethod() {
        duringRun = key -> assertThat(key).isNotEqualTo("broken");
        run("01T00:00", () -> {
            List.of("broken", "fine", "gone").forEach(key -> schedules.putCron("report", key, DAILY, UTC));
            time.advance(Duration.ofDays(3));
            schedules.remove("report", "gone");

            MeterRegistry meters = context.getBean(MeterRegistry.class);
            assertThat(meters.getMeters().stream()
                            .map(meter -> meter.getId().getTag("task"))
                            .filter(Objects::nonNull))
                    .containsOnly("report", "report.cleanUp");
            assertThat(meters.get("scheduling.task.lateness")
                            .tag("task", "report")
                            .timer()
                            .count())
                    .isEqualTo(9);
            assertThat(method().snapshot().fires().started()).isEqualTo(6);
            assertThat(method().glance().silenceExceeded()).isTrue();
            assertThat(method().keys("", true, 0, 1).keys().get(0).name()).isEqualTo("report.broken");
            tasks.pause("report.broken");
            assertThat(method().glance().silenceExceeded()).isFalse();
        });
    }

    @Test
    void keysOutliveARestartWithAStateDirectory() {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    List.of("daily", "paused", "gone").forEach(key -> schedules.putCron("report", key, DAILY, UTC));
                    schedules.putOnce("report", "done", at("01T01:00"));
                    schedules.putOnce("report", "later", at("03T12:00"));
                    tasks.pause("report.paused");
                    schedules.remove("report", "gone");
                    time.advanceTo(at("01T02:00"));
                },
                state);
        run(
                "03T00:00",
                () -> {
                    schedules.putOnce("report", "done", at("01T01:00"));
                    time.advanceTo(at("03T13:00"));
                    schedules.putOnce("report", "done", at("03T14:00"));
                    time.advanceTo(at("03T15:00"));

                    assertThat(runs)
                            .containsExactly(
                                    "done 01T01:00",
                                    "daily 01T08:00",
                                    "daily 03T08:00",
                                    "later 03T12:00",
                                    "done 03T14:00");
                    assertThat(method().census().keys()).isEqualTo(4);
                    assertThat(tasks.status("report.paused").state()).isEqualTo(TaskStatus.State.PAUSED);
                    assertThat(method().snapshot().fires().missed(MissReason.DOWNTIME))
                            .isEqualTo(1);
                },
                state);
    }

    @Test
    void aRescheduledKeyThatIsReadDuringStartUpRunsEachFireOnce() {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    schedules.putCron("report", "a", DAILY, UTC);
                    tasks.rescheduleWithCron("report.a", "0 0 9 * * *", UTC);
                },
                state);
        application()
                .withPropertyValues(state)
                .withBean(Reports.class, Reports::new)
                .withBean(EarlyRead.class)
                .run(started -> time.advance(Duration.ofDays(1)));

        assertThat(runs).containsExactly("a 01T09:00");
    }

    @Test
    void aKeyWithTheFirstAndTheLastDateThereIsOutlivesARestart() {
        String state = "scheduling.state.directory=" + directory;
        KeySchedule forEver = KeySchedule.cron(DAILY, UTC)
                .starts("1970-01-01 00:00 Europe/Berlin")
                .ends("9999-12-31 23:59 America/New_York");
        run("01T00:00", () -> schedules.put("report", "a", forEver), state);

        run("01T01:00", () -> time.advance(Duration.ofDays(1)), state);

        assertThat(runs).containsExactly("a 01T08:00");
    }

    @Test
    void theLastHundredThousandFinishedKeysAreRememberedAndFailuresLonger() {
        duringRun = key -> {
            runs.clear();
            assertThat(key).isNotEqualTo("broken");
        };
        run("01T00:00", () -> {
            schedules.putOnce("report", "broken", time.now());
            for (int order = 0; order < 100_100; order++) {
                schedules.putOnce("report", "o" + order, at("01T00:00").minusSeconds(order));
                if (order % 1_000 == 0) {
                    time.advance(Duration.ZERO);
                }
            }
            time.advance(Duration.ofDays(3));

            assertThat(method().census().keys()).isEqualTo(100_000);
            assertThat(tasks.status("report").fires().started()).isEqualTo(100_101);
            assertThat(tasks.find("report.o100")).isEmpty();
            assertThat(tasks.status("report.o101").recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(TaskStatus.Outcome.SUCCESS);
            assertThat(tasks.status("report.broken").lastError()).isNotNull();
            assertThat(method().glance().silenceExceeded()).isTrue();

            duringRun = key -> {};
            schedules.putOnce("report", "o101", at("01T00:00").minusSeconds(101));
            schedules.putOnce("report", "o102", time.now());
            schedules.putOnce("report", "o100", at("01T00:00").minusSeconds(100));
            time.advance(Duration.ZERO);
            assertThat(runs).containsExactly("o102 04T00:00", "o100 04T00:00");
        });
    }

    @Test
    void aFailedKeyThatHasLeftTheEngineIsSilentUntilItIsRemoved() {
        duringRun = key -> {
            IllegalStateException declined = new IllegalStateException("declined");
            declined.setStackTrace(new StackTraceElement[0]);
            throw declined;
        };
        run("01T00:00", () -> {
            schedules.putOnce("report", "first", time.now());
            time.advance(Duration.ofHours(47));
            IntStream.range(0, 1_000).forEach(order -> schedules.putOnce("report", "o" + order, time.now()));
            time.advance(Duration.ofHours(2));

            assertThat(method().glance().silenceExceeded()).isTrue();
            assertThat(method().keys("", true, 0, 1).keys().get(0).name()).isEqualTo("report.first");
            schedules.remove("report", "first");
            assertThat(method().glance().silenceExceeded()).isFalse();
        });
    }

    @Test
    void aKeyThatHasFailedForGoodFallsSilentAfterAPauseThatEndsByItself() {
        duringRun = key -> CurrentFire.get().fail("declined");
        run("01T00:00", () -> {
            schedules.putOnce("report", "a", time.now());
            time.advance(Duration.ofHours(1));
            method().keys("", false, 0, 1).keys().get(0).steer(TaskAction.pause("ann", null, at("02T00:00")));
            time.advance(Duration.ofDays(5));

            assertThat(method().glance().silenceExceeded()).isTrue();
        });
    }

    @Test
    void aKeyThatHasFailedForGoodFollowsANewMaxSilence() {
        duringRun = key -> CurrentFire.get().fail("declined");
        run("01T00:00", () -> {
            schedules.putOnce("report", "a", time.now());
            time.advance(Duration.ofDays(1));

            method().redeclare(before -> before.with(before.settings().with("maxSilence", Duration.ofHours(1))));
            assertThat(method().glance().silenceExceeded()).isTrue();

            method().redeclare(before -> before.with(before.settings().with("maxSilence", null)));
            time.advance(Duration.ofDays(2));
            assertThat(method().glance().silenceExceeded()).isFalse();
            assertThat(runs).hasSize(1);
        });
    }

    @Test
    void aKeyThatPassesItsEndLeavesTheEngineAndIsForgottenAsAOneTimeKeyIs() {
        KeySchedule oneDay = KeySchedule.cron(DAILY, UTC).ends("2030-01-01");
        run(
                "01T00:00",
                () -> {
                    for (int key = 0; key <= 1_000; key++) {
                        schedules.put("report", "k" + key, oneDay);
                    }
                    time.advance(Duration.ofDays(2));
                    schedules.put("report", "k0", oneDay);

                    Engine engine = context.getBean(EngineAccess.class).engine();

                    assertThat(engine.task("report.k0").orElseThrow().history().isEmpty())
                            .isTrue();
                    assertThat(engine.task("report.k1").orElseThrow().history().isEmpty())
                            .isFalse();
                    assertThat(tasks.status("report.k0").state()).isEqualTo(TaskStatus.State.FINISHED);
                    assertThat(runs).hasSize(1_001);

                    time.advance(Duration.ofDays(5));
                    assertThat(method().census().keys()).isZero();
                },
                "scheduling.tasks.report.keep-finished=5d");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aOneTimeKeyThatIsStillToComeFollowsItsMethodsLaterEnd(boolean restarts) {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    schedules.putOnce("report", "ran", at("01T01:00"));
                    schedules.putOnce("report", "passed", at("02T01:00"));
                    schedules.putOnce("report", "coming", at("04T01:00"));
                    time.advanceTo(at("03T00:00"));
                    if (!restarts) {
                        method().redeclare(before -> before.with(Schedule.NONE));
                        time.advanceTo(at("05T00:00"));
                    }
                },
                state,
                "scheduling.tasks.report.ends=2030-01-01");
        if (restarts) {
            run("03T00:00", () -> time.advanceTo(at("05T00:00")), state);
        }

        assertThat(runs).containsExactly("ran 01T01:00", "coming 04T01:00");
    }

    @Test
    void keepFinishedCountsFromAKeysEndAndNotFromItsLastRun() {
        run(
                "01T00:00",
                () -> {
                    schedules.put(
                            "report", "a", KeySchedule.cron("0 0 8 1 * *", UTC).ends("2030-01-20"));
                    time.advanceTo(at("25T23:00"));
                    assertThat(tasks.find("report.a")).isPresent();

                    time.advanceTo(at("26T01:00"));
                    assertThat(tasks.find("report.a")).isEmpty();
                },
                "scheduling.tasks.report.keep-finished=5d");
    }

    @Test
    void aFinishedKeyIsForgottenAfterKeepFinished() {
        run(
                "01T00:00",
                () -> {
                    schedules.putOnce("report", "a", at("01T01:00"));
                    schedules.putCron("report", "daily", DAILY, UTC);
                    time.advanceTo(at("02T00:59"));
                    schedules.putOnce("report", "a", at("01T01:00"));
                    time.advanceTo(at("02T01:01"));
                    assertThat(tasks.find("report.a")).isEmpty();
                    assertThat(directory.resolve("report.a.state")).doesNotExist();

                    schedules.putOnce("report", "a", at("01T01:00"));
                    time.advance(Duration.ZERO);
                    assertThat(runs).containsExactly("a 01T01:00", "daily 01T08:00", "a 02T01:01");
                },
                "scheduling.tasks.report.keep-finished=1d",
                "scheduling.state.directory=" + directory);
    }

    @Test
    void aRestartKnowsOfAStopThatHasEnded() {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    Engine engine = context.getBean(EngineAccess.class).engine();
                    schedules.putCron("report", "a", DAILY, UTC);
                    engine.stop(() -> {});
                    time.advanceTo(at("01T09:00"));
                    schedules.putCron("report", "putMeanwhile", "0 30 9 * * *", UTC);
                    engine.start();
                    assertThat(tasks.status("report.a").fires().skipped()).isOne();
                },
                state);
        run("01T10:00", () -> time.advance(Duration.ZERO), state);

        assertThat(runs).containsExactly("putMeanwhile 01T09:30");
    }

    @Test
    void aStopEndsWithItsProcess() {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    schedules.putCron("report", "a", DAILY, UTC);
                    context.getBean(EngineAccess.class).engine().stop(() -> {});
                    time.advanceTo(at("01T09:00"));
                },
                state);
        run("02T10:00", () -> time.advance(Duration.ZERO), state);

        assertThat(runs).containsExactly("a 02T08:00");
    }

    @ParameterizedTest
    @ValueSource(strings = {"skip-when=holidays", "group=ledger"})
    void aSkippedFireStaysSkippedWhenADeployRemovesTheCause(String setting) {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    schedules.putCron("report", "a", DAILY, UTC);
                    if (setting.startsWith("group")) {
                        tasks.pauseGroup("ledger", null, null, TaskControl.PausedFires.SKIP);
                    }
                    time.advanceTo(at("01T09:00"));
                },
                state,
                "scheduling.tasks.report." + setting);
        run("01T10:00", () -> time.advance(Duration.ofDays(1)), state);

        assertThat(runs).containsExactly("a 02T08:00");
    }

    @Test
    void aKeyThatNeverRanIsNotKeptAnewAtEachStart() {
        String[] properties = {
            "scheduling.state.directory=" + directory,
            "scheduling.tasks.report.keep-finished=3d",
            "scheduling.tasks.report.starts=2030-01-01T01:00"
        };
        run(
                "01T00:00",
                () -> {
                    schedules.putOnce("report", "never", at("01T00:30"));
                    schedules.putOnce("report", "ran", at("01T02:00"));
                    time.advance(Duration.ofDays(1));
                },
                properties);

        run(
                "03T00:00",
                () -> {
                    time.advance(Duration.ofDays(2));
                    assertThat(method().census().keys()).isZero();
                },
                properties);
    }

    @Test
    void neitherAStartNorAShutdownWritesAKeyThatHasNotChanged() throws IOException {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> {
                    schedules.putCron("report", "Yearly", "0 0 0 1 12 *", UTC);
                    IntStream.range(0, 1_010)
                            .forEach(order -> schedules.putOnce(
                                    "report", "O" + order, time.now().plusSeconds(order)));
                    time.advance(Duration.ofHours(1));
                },
                state);
        Map<Path, String> before = filesOfKeys();
        runs.clear();

        run(
                "02T00:00",
                () -> {
                    schedules.putOnce("report", "O0", at("01T00:00"));
                    time.advance(Duration.ofDays(40));

                    assertThat(method().census().keys()).isEqualTo(1_011);
                    assertThat(tasks.status("report").fires().started()).isEqualTo(1_010);
                },
                state,
                "scheduling.tasks.report.max-silence=none");

        assertThat(runs).isEmpty();
        assertThat(filesOfKeys()).hasSize(1_011).isEqualTo(before);
    }

    @Test
    void aKeyWithNoWholeRecordStaysListedAsEndedUntilItIsPutOrRemoved() throws IOException {
        String state = "scheduling.state.directory=" + directory;
        run(
                "01T00:00",
                () -> List.of("plain", "Upper", "Wiped").forEach(key -> schedules.putCron("report", key, DAILY, UTC)),
                state);
        for (Map.Entry<Path, String> file : filesOfKeys().entrySet()) {
            Files.writeString(
                    file.getKey(),
                    file.getValue().contains("Wiped") ? "" : file.getValue().replace("cron", "crom"));
        }
        run("01T01:00", () -> assertThat(method().glance().endedBy()).isNotNull(), state);

        run(
                "01T02:00",
                () -> {
                    List<String> names = method().keys("", false, 0, 5).keys().stream()
                            .map(ManagedTask::name)
                            .toList();
                    assertThat(names)
                            .hasSize(3)
                            .contains("report.Upper", "report.plain")
                            .allMatch(name -> tasks.details(name).endedBy().isPresent());

                    schedules.putCron("report", "Upper", DAILY, UTC);
                    schedules.remove("report", "plain");
                    schedules.remove("report", names.get(1).substring("report.".length()));
                    time.advance(Duration.ofDays(1));
                    assertThat(runs).containsExactly("Upper 01T08:00");
                    assertThat(method().glance().endedBy()).isNull();
                },
                state);
        assertThat(filesOfKeys()).hasSize(1);
    }

    @Test
    void aScrapeReadsNoKeyThatIsIdleButCountsTheMissesOfThoseThatWait() {
        run("01T00:00", () -> {
            schedules.putCron("report", "paused", "0 * * * * *", UTC);
            schedules.putCron("report", "starved", "0 * * * * *", UTC);
            tasks.pause("report.paused");
            List<String> settled = new ArrayList<>();
            context.getBean(EngineAccess.class).engine().onEvent((name, entry) -> settled.add(name));
            schedules.putOnce("report", "slow", time.now());
            duringRun = key -> assertThatNoException()
                    .isThrownBy(() -> VirtualTime.sleep(Duration.ofMinutes(key.equals("slow") ? 10 : 0)));
            time.advance(Duration.ofMinutes(5));

            assertThat(method().counts().missed(MissReason.STARVED)).isEqualTo(4);
            assertThat(method().counts().blocking()).hasMinutes(4);
            assertThat(settled).doesNotContain("report.paused");
            assertThat(tasks.status("report.starved").blockedBy()).containsExactly("report");
            time.advance(Duration.ofMinutes(6));
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aBurstOfKeysIsBlamedOnTheirMethodWithACureThatItTakes(CapturedOutput log) {
        duringRun = key -> assertThatNoException().isThrownBy(() -> VirtualTime.sleep(Duration.ofMillis(30)));
        run("01T00:00", () -> {
            IntStream.range(0, 100).forEach(order -> schedules.putOnce("report", "o" + order, time.now()));
            time.advance(Duration.ofSeconds(5));
        });

        assertThat(log)
                .contains("the keys of 'report' run one after another", "scheduling.tasks.report.pool")
                .doesNotContain("dedicated-thread");
    }

    @Test
    void aMethodIsShownInThePoolThatARefreshHasGivenIt() {
        run(
                "01T00:00",
                () -> {
                    method().redeclare(before -> before.with(before.settings().with("pool", "heavy")));

                    assertThat(method().placement().pool()).isEqualTo("heavy");
                },
                "scheduling.pools.heavy.size=2");
    }

    @Test
    void aPutDuringStartUpIsStoredBeforeItReturns() {
        time = VirtualTime.startingAt(at("01T00:00"), UTC);
        application()
                .withPropertyValues("scheduling.state.directory=" + directory)
                .withBean(Reports.class, Reports::new)
                .withBean(EarlyPut.class)
                .withBean(SmartInitializingSingleton.class, () -> () -> {
                    throw new IllegalStateException("start-up fails");
                })
                .run(refused -> assertThat(refused).hasFailed());

        run("01T01:00", () -> time.advance(Duration.ZERO), "scheduling.state.directory=" + directory);

        assertThat(runs).containsExactly("early 01T00:00");
    }

    @Test
    void aPutThatCannotBeStoredThrowsInsideATransactionToo() {
        Path volume = directory.resolve("volume");
        TransactionTemplate transaction =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
        run(
                "01T00:00",
                () -> {
                    Runnable put = () -> schedules.putOnce("report", "a", time.now());
                    assertThat(volume.toFile()
                                    .renameTo(directory.resolve("unmounted").toFile()))
                            .isTrue();

                    assertThatIllegalStateException().isThrownBy(put::run).withMessageContaining("cannot be written");
                    assertThatIllegalStateException()
                            .isThrownBy(() -> transaction.executeWithoutResult(status -> put.run()));
                    time.advance(Duration.ofMinutes(1));

                    assertThat(runs).isEmpty();
                    assertThat(method().census().keys()).isZero();
                },
                "scheduling.state.directory=" + volume);
    }

    @Test
    void theForecastsWarningKeepsNothingOfAKeyThatIsGone() {
        run(
                "01T00:00",
                () -> {
                    Engine engine = context.getBean(EngineAccess.class).engine();
                    ForecastWarning warning = new ForecastWarning(engine, new ForecastCache(engine), Thread::new);
                    for (String order : List.of("first", "second")) {
                        schedules.putOnce("report", order, time.now().plusSeconds(30));
                        warning.lookSoon();
                        time.advance(Duration.ofMinutes(1));
                        schedules.remove("report", order);
                    }

                    assertThatNoException().isThrownBy(warning::close);
                    assertThat(warning)
                            .extracting("recheckAbove", InstanceOfAssertFactories.MAP)
                            .containsOnlyKeys("report.cleanUp", "report.second");
                },
                "scheduling.tasks.report.expected-duration=1s");
    }

    @Test
    void aPutThatIsRolledBackNeverRuns() {
        DataSourceTransactionManager manager =
                new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        TransactionTemplate transaction = new TransactionTemplate(manager);
        TransactionTemplate nested = new TransactionTemplate(manager);
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        run("01T00:00", () -> {
            transaction.executeWithoutResult(status -> {
                schedules.putOnce("report", "rolledBack", time.now());
                time.advance(Duration.ofMinutes(1));
                status.setRollbackOnly();
            });
            transaction.executeWithoutResult(status -> {
                schedules.putOnce("report", "committed", time.now());
                nested.executeWithoutResult(inner -> {
                    schedules.putOnce("report", "nested", time.now());
                    inner.setRollbackOnly();
                });
            });
            time.advance(Duration.ofMinutes(1));

            assertThat(runs).containsExactly("committed 01T00:01");
        });
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        run("01T00:00", () -> {
            refused(() -> schedules.remove("reprot", "a"), "Did you mean 'report'?");
            for (String key : List.of("", "a b", "a/b", "é", "a\n", "k".repeat(201))) {
                refused(() -> schedules.putCron("report", key, DAILY, UTC), "cannot be a key");
            }
            refused(() -> schedules.putCron("report", null, DAILY, UTC), "The key is null");
            refused(() -> schedules.putCron("report", "cleanUp", DAILY, UTC), "another task is named");
            refused(() -> schedules.putCron("report", "a", "0 8 * * *", UTC), "0 8 * * *");
            refused(() -> schedules.putCron("report", "a", "0 0 0 30 2 *", UTC), "never fires");
            refused(() -> schedules.putCron("report", "a", DAILY, "Europe/Pariss"), "Europe/Paris");
            refused(() -> schedules.putFixedRate("report", "a", Duration.ofMillis(999)), "at most once a second");
            refused(() -> schedules.putFixedDelay("report", "a", Duration.ofSeconds(-1)), "must be above zero");
            refused(() -> schedules.putOnce("report", "a", Instant.MAX), "100 years");
            assertThat(method().census().keys()).isZero();

            schedules.putFixedRate("report", "k".repeat(200), Duration.ofSeconds(1));
            assertThat(method().census().keys()).isOne();
        });
    }

    @Test
    void aKeyThatIsPutDuringStartUpRunsOnceThatIsOver() {
        time = VirtualTime.startingAt(at("01T00:00"), UTC);
        application()
                .withBean(EarlyPut.class)
                .withBean(Reports.class, Reports::new)
                .run(started -> {
                    time.advance(Duration.ZERO);
                    assertThat(runs).containsExactly("early 01T00:00");
                });
    }

    @Test
    void theMethodIsCalledThroughItsProxyOnALazyBeanAndItsFailureGoesToTheErrorHandler() {
        time = VirtualTime.create();
        PunctualTaskSchedulerCustomizer handler =
                scheduler -> scheduler.setErrorHandler(failure -> runs.add(failure.toString()));
        application()
                .withUserConfiguration(Transactions.class)
                .withBean(InTransaction.class, InTransaction::new, definition -> definition.setLazyInit(true))
                .withBean(PunctualTaskSchedulerCustomizer.class, () -> handler)
                .run(started -> {
                    started.getBean(KeyedSchedules.class).putOnce("a", "key", time.now());
                    time.advance(Duration.ZERO);
                    assertThat(runs).containsExactly("java.io.IOException: key in a transaction: true");
                });
    }

    @ParameterizedTest
    @ValueSource(classes = {NoKey.class, Asynchronous.class, Nested.class, OwnThread.class, BadName.class})
    void aMethodThatCannotBeKeyedStopsStartUp(Class<?> bean) {
        time = VirtualTime.create();
        application()
                .withBean(bean)
                .run(refused -> assertThat(refused)
                        .getFailure()
                        .hasMessageContaining("The @KeyedTask method " + bean.getName()));
    }

    private void run(String start, Runnable test, String... properties) {
        time = VirtualTime.startingAt(at(start), UTC);
        application()
                .withBean(Reports.class, Reports::new)
                .withPropertyValues(properties)
                .run(started -> {
                    context = started;
                    schedules = started.getBean(KeyedSchedules.class);
                    tasks = started.getBean(TaskControl.class);
                    test.run();
                });
    }

    private ApplicationContextRunner application() {
        return new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(PunctualAutoConfiguration.class, MetricsAutoConfiguration.class))
                .withBean(SimpleMeterRegistry.class)
                .withBean("holidays", Holidays.class)
                .withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()));
    }

    private Map<Path, String> filesOfKeys() throws IOException {
        Map<Path, String> files = new HashMap<>();
        for (String name :
                directory.toFile().list((folder, name) -> name.endsWith(".state") && !name.contains("cleanup"))) {
            files.put(directory.resolve(name), Files.readString(directory.resolve(name)));
        }
        return files;
    }

    private KeyedMethod method() {
        return (KeyedMethod)
                context.getBean(EngineAccess.class).engine().task("report").orElseThrow();
    }

    private static void refused(ThrowingCallable call, String cause) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(cause);
    }

    private static Instant at(String dayAndTime) {
        return Instant.parse("2030-01-" + dayAndTime + ":00Z");
    }

    @Test
    void aBeanMaySteerAKeyThatItPutsDuringStartUp() {
        time = VirtualTime.startingAt(at("01T00:00"), UTC);
        application()
                .withBean(Reports.class, Reports::new)
                .withBean(EarlyPause.class)
                .run(started -> {
                    TaskControl control = started.getBean(TaskControl.class);
                    time.advance(Duration.ofMinutes(150));

                    assertThat(control.status("report.paused").fires())
                            .extracting(TaskStatus.Fires::started, TaskStatus.Fires::skipped)
                            .containsExactly(0L, 3L);
                    assertThat(control.status("report.read").fires().started()).isEqualTo(3);
                });
    }

    @Test
    void keysThatArePutWithSchedulingOffAreCountedAndTheirMethodIsDisabled() {
        run(
                "01T00:00",
                () -> {
                    schedules.putOnce("report", "a", at("01T01:00"));
                    time.advance(Duration.ofHours(2));

                    assertThat(method().census().keys()).isOne();
                    assertThat(tasks.findings(Duration.ofDays(1)))
                            .extracting(TaskFindings.Finding::kind, TaskFindings.Finding::task)
                            .containsExactly(tuple(TaskFindings.Kind.DISABLED, "report"));
                },
                "scheduling.enabled=false");
    }

    static class Holidays implements Predicate<Instant> {
        @Override
        public boolean test(Instant fire) {
            return fire.isBefore(at("02T00:00"));
        }
    }

    record EarlyPause(KeyedSchedules schedules, TaskControl tasks) implements InitializingBean {

        @Override
        public void afterPropertiesSet() {
            schedules.putFixedRate("report", "paused", Duration.ofHours(1));
            tasks.pause("report.paused");
            schedules.putFixedRate("report", "read", Duration.ofDays(1));
            assertThat(tasks.status("report.read").nextFires()).isEmpty();
            schedules.putFixedRate("report", "read", Duration.ofHours(1));
        }
    }

    record EarlyRead(KeyedSchedules schedules, TaskControl tasks) implements InitializingBean {
        @Override
        public void afterPropertiesSet() {
            schedules.putCron("report", "a", DAILY, UTC);
            tasks.status("report.a");
        }
    }

    record EarlyPut(KeyedSchedules schedules) implements InitializingBean {
        @Override
        public void afterPropertiesSet() {
            schedules.putFixedRate("report", "early", Duration.ofDays(1));
        }
    }

    @EnableTransactionManagement
    static class Transactions {
        @Bean
        DataSourceTransactionManager transactionManager() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        }
    }

    static class InTransaction {
        @KeyedTask("a")
        @Transactional
        public void run(String key) throws IOException {
            throw new IOException(
                    key + " in a transaction: " + TransactionSynchronizationManager.isActualTransactionActive());
        }
    }

    static class NoKey {
        @KeyedTask("a")
        void run() {}
    }

    static class Asynchronous {
        @KeyedTask("a")
        @Async
        void run(String key) {}
    }

    static class Nested {
        @KeyedTask("a")
        void one(String key) {}

        @KeyedTask("a.b")
        void other(String key) {}
    }

    static class OwnThread {
        @KeyedTask("a")
        @TaskOptions(dedicatedThread = "true")
        void run(String key) {}
    }

    static class BadName {
        @KeyedTask("a b")
        void run(String key) {}
    }
}
