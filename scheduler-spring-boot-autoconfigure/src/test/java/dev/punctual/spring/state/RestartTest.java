package dev.punctual.spring.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.CurrentFire;
import dev.punctual.PunctualExecutor;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.util.FileSystemUtils;

/** An application that stops, or is killed, and starts again on its state directory. Days are those of January 2030. */
@ExtendWith(OutputCaptureExtension.class)
class RestartTest {

    private static final String BILLING = "billing";

    class Jobs {
        @TaskName(BILLING)
        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        void bill() {
            dues.add(CurrentFire.get().due());
            duringRun.run();
        }
    }

    static class Locked {

        @TaskName("locked")
        @SchedulerLock(name = "locked")
        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        void run() {}
    }

    @TempDir
    Path root;

    private final List<Instant> dues = new CopyOnWriteArrayList<>();
    private volatile Runnable duringRun = () -> {};
    private int kills;
    private int disk;
    private VirtualTime time;
    private AssertableApplicationContext context;

    @Test
    void threeNightsDownMakeOneLateRunAndTwoMissesAndNoFurtherRestartRepeatsThem() {
        run("01T12:00", () -> {});
        for (String restart : List.of("04T09:00", "04T10:00")) {
            run(restart, () -> {
                assertThat(dues).containsExactly(at("02T02:00"));
                assertThat(billing().fires().due()).isEqualTo(3);
                assertThat(billing().fires().missed(MissReason.DOWNTIME)).isEqualTo(2);
                assertThat(billing().nextFire()).isEqualTo(at("05T02:00"));
                assertThat(task(BILLING).history().buckets(TaskHistory.KEPT, time.now()))
                        .extracting(HistoryBucket::missed)
                        .containsExactly(1L, 1L, 0L);
            });
        }
    }

    @ParameterizedTest
    @CsvSource({"drop, 0, 3", "catch-up, 3, 0"})
    void anExplicitMisfireDecides(String misfire, int runs, int missed) {
        String setting = "scheduling.tasks.billing.misfire=" + misfire;
        run("01T12:00", () -> {}, setting);
        run(
                "04T09:00",
                () -> assertThat(billing().fires().missed(MissReason.DOWNTIME)).isEqualTo(missed),
                setting);

        assertThat(dues).hasSize(runs);
    }

    @ParameterizedTest
    @CsvSource({"'', 0", "fire-once, 1"})
    void aTaskBehindShedLockMakesUpNoFireUnlessItIsToldTo(String misfire, int runs) {
        for (String start : List.of("01T12:00", "03T09:00")) {
            time = VirtualTime.startingAt(at(start), ZoneOffset.UTC);
            application(time)
                    .withBean(Locked.class)
                    .withPropertyValues("scheduling.tasks.locked.misfire=" + misfire)
                    .run(started -> {
                        context = started;
                        time.advance(Duration.ZERO);
                        FireCounts fires = task("locked").snapshot().fires();
                        assertThat(fires.started()).isEqualTo(fires.due() == 0 ? 0 : runs);
                        assertThat(fires.missed(MissReason.DOWNTIME))
                                .isEqualTo(start.equals("01T12:00") ? 0 : 2 - runs);
                    });
        }
    }

    @Test
    void aNewTaskIsWrittenAtStartUp() {
        application(VirtualTime.startingAt(at("01T12:00"), ZoneOffset.UTC)).run(started -> kill());
        disk = kills;
        run("02T09:00", () -> assertThat(dues).containsExactly(at("02T02:00")));
    }

    @Test
    void aStartWritesOnlyTheTasksThatAreNewOrChanged() throws IOException {
        run("01T12:00", () -> {});
        Path file = directory().resolve("billing.state");
        String stopped = Files.readString(file);
        run("01T13:00", () -> assertThat(file).hasContent(stopped));
        run(
                "01T14:00",
                () -> assertThat(file).content().contains("cron 0+0+7"),
                "scheduling.tasks.billing.cron=0 0 7 * * *");
    }

    @Test
    void anActionOutlivesAKillRightAfterItsAnswer() {
        run("01T12:00", () -> {
            task(BILLING)
                    .steer(TaskAction.reschedule("ann", Crons.parse("0 0 5 * * *", ZoneOffset.UTC, Dst.values()[0])));
            task(BILLING).steer(TaskAction.pause("ann", "audit", null));
            kill();
        });
        run("03T09:00", () -> {
            assertThat(billing().paused().reason()).isEqualTo("audit");
            assertThat(billing().fires().skipped()).isEqualTo(2);
            context.getBean(TaskControl.class).resume(BILLING);
            time.advanceTo(at("04T09:00"));
            assertThat(dues).containsExactly(at("04T05:00"));
        });
    }

    @Test
    void aChangedDeclarationWinsOverAStoredReschedule() {
        run(
                "01T12:00",
                () -> task(BILLING).steer(TaskAction.reschedule("ann", Schedule.fixedRate(Duration.ofDays(9)))));
        run("01T13:00", () -> assertThat(billing().rescheduled()).isTrue());
        run(
                "01T14:00",
                () -> {
                    assertThat(billing().rescheduled()).isFalse();
                    assertThat(billing().nextFire()).isEqualTo(at("02T07:00"));
                },
                "scheduling.tasks.billing.cron=0 0 7 * * *",
                "scheduling.tasks.billing.zone=UTC");
    }

    @Test
    void maxSilenceSpansRestarts() {
        String setting = "scheduling.tasks.billing.max-silence=25h";
        run("01T01:00", () -> time.advanceTo(at("01T03:00")), setting);
        duringRun = () -> {
            throw new IllegalStateException("declined");
        };
        run("02T02:30", () -> assertThat(billing().silenceExceeded()).isFalse(), setting);
        run(
                "02T03:30",
                () -> {
                    assertThat(billing().lastSuccess().due()).isEqualTo(at("01T02:00"));
                    assertThat(billing().lastError().message()).isEqualTo("declined");
                    assertThat(billing().silence()).isEqualTo(Duration.parse("PT25H30M"));
                    assertThat(billing().silenceExceeded()).isTrue();
                },
                setting);
    }

    @ParameterizedTest
    @CsvSource({"abandon, 1", "rerun, 2"})
    void aRunThatIsCutOffHasCrashedAndFollowsOnCrash(String onCrash, int runs) {
        String setting = "scheduling.tasks.billing.on-crash=" + onCrash;
        duringRun = this::kill;
        run("01T01:00", () -> time.advanceTo(at("01T03:00")), setting);
        duringRun = () -> {};
        run(
                "01T04:00",
                () -> {
                    assertThat(billing().recentRuns().get(0).outcome()).isEqualTo(Outcome.CRASHED);
                    assertThat(billing().fires().started()).isEqualTo(1);
                    assertThat(dues).hasSize(runs).containsOnly(at("01T02:00"));
                },
                setting);
    }

    @Test
    void theEndOfASlowTasksRunIsWrittenAtOnce() {
        run("01T01:00", () -> {
            time.advanceTo(at("01T02:00"));
            kill();
        });
        run(
                "01T04:00",
                () -> assertThat(billing().recentRuns())
                        .extracting(TaskSnapshot.Run::outcome)
                        .containsExactly(Outcome.SUCCESS));
    }

    @Test
    void aKillCostsAFastTaskNoCountAndRepeatsNoFire() {
        List<Instant> polled = new ArrayList<>();
        for (String start : List.of("01T12:00", "01T12:01", "01T12:02")) {
            run(start, () -> {
                poll(() -> polled.add(CurrentFire.get().due()));
                time.advance(Duration.ofSeconds(59));
                kill();

                TaskSnapshot poll = task("poll").snapshot();
                assertThat(poll.fires().started()).isEqualTo(poll.fires().due()).isEqualTo(polled.size());
                assertThat(task("poll").history().buckets(TaskHistory.KEPT, time.now()))
                        .allMatch(bucket -> bucket.started() == 60);
            });
        }
        assertThat(polled).hasSize(180).doesNotHaveDuplicates();
    }

    @Test
    void aDamagedFileIsSetAsideWithAnErrorAndOnlyItsTaskStartsAfresh(CapturedOutput log) throws IOException {
        run("01T01:59", () -> {
            poll(() -> {});
            time.advanceTo(at("01T02:00"));
        });
        Files.writeString(directory().resolve("billing.state"), "garbage");
        run("01T02:01", () -> {
            poll(() -> {});
            assertThat(billing().fires().due()).isZero();
            assertThat(task("poll").snapshot().fires().due()).isEqualTo(121);
            assertThat(health()).containsEntry("damaged", List.of(BILLING));
        });

        assertThat(directory().resolve("billing.state.damaged")).hasContent("garbage");
        assertThat(log).containsPattern("ERROR.*task 'billing' is damaged");
    }

    @Test
    void aDiskThatFailsLaterStopsNoTask(CapturedOutput log) {
        run("02T01:59", () -> {
            assertThat(directory().toFile().renameTo(root.resolve("unmounted").toFile()))
                    .isTrue();
            time.advanceTo(at("02T02:00"));

            assertThat(dues).hasSize(1);
            assertThat(health()).containsEntry("writable", false);
            assertThat(log).containsPattern("ERROR.*task 'billing' cannot be written");
            assertThat(context.getBean("punctualStateHealth", HealthDetails.class)
                            .storeProblems())
                    .hasSize(1);
            assertThatIllegalStateException()
                    .isThrownBy(() -> context.getBean(TaskControl.class).pause(BILLING));
            assertThat(billing().paused()).isNull();
        });
    }

    @Test
    void whatCannotBeUsedStopsStartUpWithTheCause() throws IOException {
        run("01T12:00", () -> assertRefused("is in use by"));

        Files.writeString(directory().resolve("billing.state"), "punctual-state 3\n");
        assertRefused("billing.state is in state format 3");

        disk++;
        Files.createFile(directory());
        assertRefused("cannot be written");
    }

    @Test
    void aProcessWithSchedulingOffLeavesTheDirectoryAlone() {
        run("01T12:00", () -> {});
        run("02T01:00", () -> time.advanceTo(at("02T03:00")), "scheduling.enabled=false");
        run("02T04:00", () -> assertThat(dues).containsExactly(at("02T02:00")));
    }

    @Test
    void aTaskThatIsGoneIsDroppedAfterThirtyDaysButNotOneThatWasOnlyDown() {
        run("01T00:00", () -> poll(() -> {}));
        run("01T01:00", () -> {});
        assertThat(directory().resolve("poll.state")).exists();

        run("31T23:00", () -> assertThat(billing().fires().due()).isEqualTo(31));
        assertThat(directory().resolve("poll.state")).doesNotExist();
    }

    @Test
    void anInitialDelayAppliesOnceAndAOneTimeTaskRunsAtEachStart() {
        List<Instant> weekly = new ArrayList<>();
        List<Instant> warmUps = new ArrayList<>();
        for (String start : List.of("01T12:00", "02T12:00", "08T12:00")) {
            run(start, () -> {
                PunctualTaskScheduler scheduler = context.getBean(PunctualTaskScheduler.class);
                scheduler
                        .named("weekly")
                        .scheduleWithFixedDelay(
                                () -> weekly.add(time.now()), time.now().plusSeconds(60), Duration.ofDays(7));
                scheduler.named("warm-up").schedule(() -> warmUps.add(time.now()), time.now());
                time.advance(Duration.ofHours(1));
            });
        }

        assertThat(weekly).containsExactly(at("01T12:01"), at("08T12:01"));
        assertThat(warmUps).containsExactly(at("01T12:00"), at("02T12:00"), at("08T12:00"));
    }

    @Test
    void aTaskThatBeginsWhenTheApplicationIsReadyKeepsItsFires() {
        run("01T12:00", () -> {});
        run("02T09:00", () -> assertThat(dues).isEmpty(), "scheduling.start-on=ready");
        time = VirtualTime.startingAt(at("02T10:00"), ZoneOffset.UTC);
        SpringApplicationBuilder application = new SpringApplicationBuilder(PunctualAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .lazyInitialization(true)
                .registerShutdownHook(false)
                .initializers((GenericApplicationContext made) -> {
                    made.registerBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()));
                    made.registerBean(Jobs.class, Jobs::new);
                });
        try (ConfigurableApplicationContext started =
                application.run("--scheduling.start-on=ready", "--scheduling.state.directory=" + directory())) {
            time.advance(Duration.ZERO);
            assertThat(started.isRunning()).isTrue();
            assertThat(dues).containsExactly(at("02T02:00"));
        }
    }

    @Test
    void aTaskOnAnotherSchedulerKeepsItsPauseAndCountsItsDowntime() {
        Function<String, ApplicationContextRunner> startingAt = start -> {
            time = VirtualTime.startingAt(at(start), ZoneOffset.UTC);
            ConcurrentTaskScheduler mine = new ConcurrentTaskScheduler(
                    PunctualExecutor.builder().virtualTime(time).build());
            mine.setClock(time.clock());
            return application(time).withBean("mine", TaskScheduler.class, () -> mine);
        };
        startingAt.apply("01T01:00").run(started -> time.advanceTo(at("01T03:00")));
        startingAt.apply("03T09:00").run(started -> {
            context = started;
            time.advanceTo(at("04T03:00"));
            assertThat(dues).containsExactly(at("01T02:00"), at("04T02:00"));
            assertThat(billing().fires().started()).isEqualTo(2);
            assertThat(billing().fires().missed(MissReason.DOWNTIME)).isEqualTo(2);
            task(BILLING).steer(TaskAction.pause("ann", null, null));
        });
        startingAt.apply("04T09:00").run(started -> time.advanceTo(at("05T03:00")));
        assertThat(dues).hasSize(2);
    }

    @Test
    void aChildContextSharesItsParentsDirectory() {
        run("01T12:00", () -> {
            new ApplicationContextRunner()
                    .withParent(context.getSourceApplicationContext())
                    .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                    .run(child -> assertThat(child).hasNotFailed());
            task(BILLING).steer(TaskAction.pause("ann", null, null));
            kill();
        });
        run("01T13:00", () -> assertThat(billing().paused()).isNotNull());
    }

    @Test
    void aRunThatOutlastsTheShutdownIsRepeated() {
        duringRun = () -> {
            try {
                VirtualTime.sleep(Duration.ofHours(1));
            } catch (InterruptedException interrupt) {
                throw new IllegalStateException(interrupt);
            }
        };
        run("01T01:00", () -> time.advanceTo(at("01T02:30")), "spring.lifecycle.timeout-per-shutdown-phase=1ms");
        duringRun = () -> {};
        run("01T02:35", () -> assertThat(dues).containsExactly(at("01T02:00"), at("01T02:00")));
    }

    /** The first release with a state directory wrote these files, and was killed during a run. Never change them. */
    @Test
    void aDirectoryOfFormatOneOpens() throws IOException {
        FileSystemUtils.copyRecursively(
                new ClassPathResource("state-format-1").getFile().toPath(), directory());
        run("04T11:30", () -> {
            TaskSnapshot billing = billing();
            assertThat(billing.fires().started()).isEqualTo(2);
            assertThat(billing.fires().missed(MissReason.DOWNTIME)).isEqualTo(2);
            assertThat(billing.paused())
                    .isEqualTo(new Pause(
                            "ann",
                            at("04T09:00"),
                            "year-end audit",
                            at("06T00:00"),
                            TaskSnapshot.PausedFires.SKIP,
                            null));
            assertThat(billing.lastSuccess().due()).isEqualTo(at("01T02:00"));
            assertThat(billing.lastError().message()).isEqualTo("card declined");
            assertThat(billing.actions()).extracting(RecordedAction::action).containsExactly("reschedule", "pause");
            TaskHistory history = task(BILLING).history();
            assertThat(history.buckets(TaskHistory.KEPT, time.now()))
                    .extracting(HistoryBucket::failed)
                    .containsExactly(0L, 0L, 0L, 1L);
            assertThat(history.worstMisses(TaskHistory.KEPT, time.now()))
                    .containsExactly(new Miss(at("03T02:00"), at("04T02:00"), 2, MissReason.DOWNTIME, List.of()));

            context.getBean(PunctualTaskScheduler.class)
                    .named("reportJob.hourly")
                    .scheduleAtFixedRate(() -> {}, Duration.ofHours(1));
            time.advance(Duration.ZERO);
            assertThat(task("reportJob.hourly").snapshot().recentRuns())
                    .extracting(TaskSnapshot.Run::outcome)
                    .containsExactly(Outcome.SUCCESS, Outcome.SUCCESS, Outcome.CRASHED, Outcome.SUCCESS);

            time.advanceTo(at("06T12:00"));
            assertThat(dues).containsExactly(at("06T05:00"));
        });
    }

    @Test
    void aNameThatSeveralTasksShareSaysThatItsMissesAreALowerBound(CapturedOutput log) {
        run("01T12:00", () -> {
            poll(() -> {});
            poll(() -> {});
        });

        run("01T12:05", () -> {
            poll(() -> {});
            assertThat(task("poll").snapshot().fires().missedIsLowerBound()).isTrue();
        });

        assertThat(log).contains("Several tasks share the name 'poll'");
    }

    @Test
    void aOneTimeTaskWhoseInstantPassedInDowntimeCountsItAndKeepsItsNewOne() {
        run(
                "01T12:00",
                () -> context.getBean(PunctualTaskScheduler.class).named("mail").schedule(() -> {}, at("02T09:00")));

        run("03T12:00", () -> {
            context.getBean(PunctualTaskScheduler.class).named("mail").schedule(() -> {}, at("04T09:00"));
            assertThat(task("mail").snapshot().fires().missed(MissReason.DOWNTIME))
                    .isOne();
            assertThat(task("mail").snapshot().nextFire()).isEqualTo(at("04T09:00"));
        });
    }

    private void run(String start, Runnable test, String... properties) {
        time = VirtualTime.startingAt(at(start), ZoneOffset.UTC);
        application(time).withPropertyValues(properties).run(started -> {
            assertThat(started).hasNotFailed();
            context = started;
            time.advance(Duration.ZERO);
            test.run();
            time.advance(Duration.ZERO);
        });
        disk = Math.max(disk, kills);
    }

    private ApplicationContextRunner application(VirtualTime virtual) {
        return new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(PunctualAutoConfiguration.class, LifecycleAutoConfiguration.class))
                .withInitializer(made -> made.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withBean(Timebase.class, () -> VirtualTimebase.behind(virtual.clock()))
                .withBean(Jobs.class, Jobs::new)
                .withPropertyValues("scheduling.state.directory=" + directory());
    }

    private void assertRefused(String cause) {
        application(VirtualTime.create())
                .run(refused -> assertThat(refused).getFailure().hasStackTraceContaining(cause));
    }

    /** Gives the next start the files as they are now, without what the rest of this run and its shutdown write. */
    private void kill() {
        try {
            FileSystemUtils.copyRecursively(directory(), root.resolve("disk" + ++kills));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private Path directory() {
        return root.resolve("disk" + disk);
    }

    private void poll(Runnable work) {
        context.getBean(PunctualTaskScheduler.class).named("poll").scheduleAtFixedRate(work, Duration.ofSeconds(1));
    }

    private ManagedTask task(String name) {
        return context.getBean(EngineAccess.class).engine().task(name).orElseThrow();
    }

    private TaskSnapshot billing() {
        return task(BILLING).snapshot();
    }

    @SuppressWarnings("unchecked")
    private Map<String, Object> health() {
        return (Map<String, Object>) context.getBean("punctualStateHealth", HealthDetails.class)
                .details()
                .get("state");
    }

    private static Instant at(String dayAndTime) {
        return Instant.parse("2030-01-" + dayAndTime + ":00Z");
    }
}
