package dev.punctual.internal.findings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.findings.Finding.Kind;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FindingsTest extends OnRig {

    private static final long HOUR = 3_600;
    private static final Duration DAY = Duration.ofDays(1);

    @Test
    void aBadNightIsToldWithItsCauseAfterItIsOverAndUntilItLeavesTheRange() {
        rig.add("beat", Rig.cron(10), attempt -> {});
        rig.add("export", Rig.cron(HOUR, 5), attempt -> {
            if (rig.dues("export").size() <= 3) {
                CurrentFire.get().fail("refused " + rig.dues("export").size());
            }
        });
        rig.block(HOUR + 15, 50);
        assertThat(findings(DAY)).isEmpty();

        rig.advance(HOUR + 40);
        assertThat(findings(DAY))
                .extracting(Finding::kind, Finding::task, Finding::ongoing, Finding::count)
                .containsExactly(tuple(Kind.FAILED, "export", true, 2L), tuple(Kind.MISSED, "beat", true, 2L));

        rig.advance(6 * HOUR);
        assertThat(findings(DAY))
                .containsExactly(
                        new Finding(
                                Kind.MISSED,
                                "beat",
                                null,
                                at(HOUR + 30),
                                at(HOUR + 60),
                                false,
                                4L,
                                "starved",
                                List.of("blocker"),
                                null),
                        new Finding(
                                Kind.FAILED,
                                "export",
                                null,
                                at(5),
                                at(2 * HOUR + 5),
                                false,
                                3L,
                                "refused 3",
                                null,
                                null));
        assertThat(Findings.about(rig.task("blocker"), rig.engine, List.of(), DAY)
                        .worst())
                .extracting(Finding::task)
                .containsExactly("beat");
        assertThat(findings(Duration.ofSeconds(5 * HOUR + 35)))
                .extracting(Finding::task, Finding::count)
                .containsExactly(tuple("export", 1L));
        assertThat(findings(Duration.ofSeconds(5 * HOUR + 34))).isEmpty();
    }

    @Test
    void countsGoBeyondWhatTheLogKeepsAndEachReasonHasItsFinding() {
        rig.add("poll", Rig.cron(60), attempt -> {
            VirtualTime.sleep(Rig.seconds(rig.dues("poll").size() > 5 ? 59 : 1)
                    .plusSeconds(rig.dues("poll").size() % 2 * 2L));
            CurrentFire.get().fail("down");
        });
        rig.block(70, 240);
        rig.advance(5 * HOUR + 30);

        TaskSnapshot task = rig.snapshot("poll");
        assertThat(task.fires().missed(MissReason.OVERRUN)).isGreaterThan(TaskLog.KEPT);
        assertThat(findings(DAY))
                .filteredOn(finding -> finding.kind() != Kind.STUCK)
                .extracting(Finding::reason, Finding::count)
                .containsExactlyInAnyOrder(
                        tuple("down", task.fires().started() - (task.running() == null ? 0 : 1)),
                        tuple("overrun", task.fires().missed(MissReason.OVERRUN)),
                        tuple("starved", task.fires().missed(MissReason.STARVED)));
    }

    @Test
    void aLastRunThatFailedIsToldHoweverLongAgoUnlessItsTaskHasFinished() {
        rig.add("monthly", Rig.rate(720 * HOUR), attempt -> CurrentFire.get().fail("no"));
        rig.add("once", Schedule.ONCE, attempt -> CurrentFire.get().fail("no"));
        rig.advance(72 * HOUR);

        assertThat(findings(DAY))
                .containsExactly(new Finding(Kind.FAILED, "monthly", null, at(0), at(0), true).because("no"));
    }

    @Test
    void aRunIsStuckPastAMinuteAndTenTimesItsUsualOrExpectedLength() {
        rig = new Rig(4);
        rig.add("usual", Rig.delay(1), Rig.taking(1, 1, 1, 90, 1));
        rig.add("slow", Rig.delay(1), Rig.taking(20, 20, 150, 20));
        rig.add("expected", Rig.delay(1), new Tuning().expected(30), Rig.taking(200, 1));
        rig.add("unknown", Rig.delay(HOUR), Rig.taking(100));

        rig.advance(60);
        assertThat(findings(DAY)).isEmpty();
        rig.advance(20);
        assertThat(findings(DAY))
                .extracting(Finding::kind, Finding::task, Finding::from, Finding::ongoing)
                .containsExactlyInAnyOrder(
                        tuple(Kind.STUCK, "usual", at(6), true), tuple(Kind.STUCK, "unknown", at(0), true));
        rig.advance(600);
        assertThat(findings(DAY))
                .containsExactlyInAnyOrder(
                        new Finding(Kind.STUCK, "usual", null, at(6), at(96), false),
                        new Finding(Kind.STUCK, "unknown", null, at(0), at(100), false));
    }

    @Test
    void aSilenceThatLostNoFireIsToldAfterItIsOver() {
        rig.engine.schedule(new TaskSpec(
                "poll",
                Rig.delay(10),
                Duration.ZERO,
                TaskSettings.DEFAULTS.with("maxSilence", Duration.ofSeconds(30)),
                false,
                attempt -> {}));
        rig.block(25, 50);

        rig.advance(HOUR);

        assertThat(findings(DAY)).containsExactly(new Finding(Kind.SILENT, "poll", null, at(20), at(75), false));
        assertThat(findings(Duration.ofSeconds(HOUR - 76))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"600, 1, 0, 600", "1, 600, 301, 901"})
    void anAttemptThatHungIsToldThoughARetryHasSucceeded(long first, long second, long from, long to) {
        rig.add("sync", Rig.delay(2 * HOUR), new Tuning().expected(2).retry(2, 300), attempt -> {
            boolean isFirst = CurrentFire.get().attempt() == 1;
            VirtualTime.sleep(Rig.seconds(isFirst ? first : second));
            if (isFirst) {
                throw new IllegalStateException("Connection reset");
            }
        });

        rig.advance(HOUR);

        assertThat(findings(DAY)).containsExactly(new Finding(Kind.STUCK, "sync", null, at(from), at(to), false));
    }

    @Test
    void whatIsSoNowAndAStoresTroubleAreFindings() {
        rig.add("paused", Rig.cron(60), attempt -> {});
        rig.add("off", Schedule.NONE, attempt -> {});
        rig.engine.schedule(new TaskSpec(
                "quiet",
                Rig.cron(24 * HOUR),
                Duration.ZERO,
                TaskSettings.DEFAULTS.with("maxSilence", Duration.ofMinutes(1)),
                false,
                attempt -> {}));
        rig.add(
                "ended",
                Schedule.custom("own", at(1), (due, start, end) -> {
                    throw new IllegalStateException("no more");
                }),
                attempt -> {});
        rig.task("paused").steer(TaskAction.pause("ann", "audit", null));
        rig.advance(HOUR);
        HealthDetails store = new HealthDetails() {
            @Override
            public Map<String, Object> details() {
                return Map.of();
            }

            @Override
            public List<StoreProblem> storeProblems() {
                return List.of(
                        new StoreProblem(null, "long ago", at(0), at(1)), new StoreProblem(null, "full", at(5), null));
            }
        };

        assertThat(Findings.of(rig.engine, List.of(store), Duration.ofMinutes(1))
                        .worst())
                .extracting(Finding::kind, Finding::task, Finding::reason)
                .containsExactly(
                        tuple(Kind.STORE, null, "full"),
                        tuple(Kind.ENDED, "ended", "no more"),
                        tuple(Kind.SILENT, "quiet", null),
                        tuple(Kind.PAUSED, "paused", "audit"),
                        tuple(Kind.DISABLED, "off", null));
    }

    @Test
    void aHundredAreShownAndACrowdHidesNoOtherKind() {
        for (int index = 0; index < 150; index++) {
            rig.add("job" + index, Rig.cron(60), attempt -> CurrentFire.get().fail("no"));
        }
        rig.add("off", Schedule.NONE, attempt -> {});
        rig.advance(61);

        Findings.Report report = Findings.of(rig.engine, List.of(), DAY);
        assertThat(report.total()).isEqualTo(151);
        assertThat(report.totalIsLowerBound()).isFalse();
        assertThat(report.worst()).hasSize(100).last().extracting(Finding::task).isEqualTo("off");
        assertThatThrownBy(() -> findings(Duration.ofDays(31))).hasMessageContaining("at most 30d");
    }

    private List<Finding> findings(Duration range) {
        return Findings.of(rig.engine, List.of(), range).worst();
    }

    private static Instant at(long second) {
        return Rig.START.plusSeconds(second);
    }
}
