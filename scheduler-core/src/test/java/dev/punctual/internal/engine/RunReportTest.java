package dev.punctual.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Progress;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.RunError;
import dev.punctual.internal.state.StateDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Notes, progress and reported failures, and the run log that keeps them. */
class RunReportTest extends OnRig {

    private static final String AWKWARD = "~ <b>ü</b> = 100%\nsecond line";

    @TempDir
    Path directory;

    @Test
    void aReportedFailureIsAFailureThatIsLoggedAndNotRetried() {
        rig.add("bill", Rig.cron(60), new Tuning().retry(3, 1), attempt -> {
            CurrentFire.get().note("billed 963");
            CurrentFire.get().progress(963, 1000);
            CurrentFire.get().fail("37 declined");
            VirtualTime.sleep(Rig.seconds(5));
        });

        rig.advance(61);
        assertThat(rig.snapshot("bill").running())
                .extracting("note", "progress")
                .containsExactly("billed 963", new Progress(963, 1000));

        rig.advance(50);
        TaskSnapshot task = rig.snapshot("bill");
        assertThat(task.recentRuns())
                .extracting(Run::outcome, Run::attempts, Run::note, Run::error)
                .containsExactly(tuple(Outcome.FAILURE, 1, "billed 963", new RunError("failed", "37 declined")));
        assertThat(task.lastSuccess()).isNull();
        assertThat(task.lastError().stack()).anyMatch(frame -> frame.contains("RunReportTest"));
        assertThat(log).containsExactly("Task 'bill' failed: 37 declined");
    }

    @Test
    void aThrowIsRetriedAndOnlyTheNoteOutlastsItsAttempt() {
        List<CurrentFire> fires = new ArrayList<>();
        rig.add("bill", Rig.cron(60), new Tuning().retry(2, 1), attempt -> {
            fires.add(CurrentFire.get());
            if (fires.size() == 1) {
                fires.get(0).note("half way");
                fires.get(0).progress(1, 2);
                fires.get(0).fail("reported");
                throw new IllegalStateException("thrown");
            }
            fires.get(0).fail("by a thread that the first attempt has left behind");
            VirtualTime.sleep(Rig.seconds(5));
        });

        rig.advance(63);
        assertThat(rig.snapshot("bill").running())
                .extracting("attempt", "note", "progress")
                .containsExactly(2, "half way", null);

        rig.advance(10);
        fires.get(1).note("too late");
        assertThat(rig.snapshot("bill").recentRuns())
                .extracting(Run::outcome, Run::note)
                .containsExactly(tuple(Outcome.SUCCESS, "half way"));
        assertThat(rig.snapshot("bill").lastError().message()).isEqualTo("thrown");
    }

    @Test
    void successesPushOutNoOtherRunAndTheLogOutlivesARestart() throws IOException {
        List<Run> before;
        try (StateDirectory store = start()) {
            rig.advance(400);
            rig.task("poll").steer(TaskAction.of(TaskAction.Kind.RUN, "ann"));
            rig.advance(600);
            before = rig.task("poll").runLog();
            assertThat(rig.snapshot("poll").recentRuns()).isEqualTo(before.subList(50, 70));
            rig.close();
        }

        assertThat(before).isSortedAccordingTo(Comparator.comparing(Run::start));
        assertThat(before).filteredOn(Run::isRoutine).hasSize(20).allMatch(run -> AWKWARD.equals(run.note()));
        assertThat(before)
                .filteredOn(run -> run.error() != null)
                .hasSize(49)
                .allMatch(run -> AWKWARD.equals(run.error().message()));
        assertThat(before).filteredOn(Run::manual).extracting(Run::by).containsExactly("ann");

        rig = new Rig(1);
        rig.advance(1000);
        try (StateDirectory store = start()) {
            assertThat(rig.task("poll").runLog()).isEqualTo(before);
            assertThat(rig.task("poll").history().buckets(TaskHistory.KEPT, rig.time.now()).stream()
                            .mapToLong(HistoryBucket::manualRuns)
                            .sum())
                    .isOne();
        }
    }

    @Test
    void eachRequestThatWaitsKeepsItsAskerThroughARestart() throws IOException {
        try (StateDirectory store = start()) {
            rig.advance(10);
            rig.block(0, 100);
            rig.advance(0);
            rig.task("poll").steer(TaskAction.replay("ann", Rig.START.plusSeconds(1), Rig.START.plusSeconds(2)));
            rig.task("poll").steer(TaskAction.replay("bob", Rig.START.plusSeconds(3), null));
            rig.task("poll").steer(TaskAction.of(TaskAction.Kind.RUN, "cy"));
            rig.task("poll").steer(TaskAction.of(TaskAction.Kind.RUN, "di"));
            rig.close();
        }

        rig = new Rig(1);
        rig.advance(20);
        try (StateDirectory store = start()) {
            rig.advance(5);
            assertThat(rig.task("poll").runLog())
                    .filteredOn(Run::manual)
                    .extracting(Run::by)
                    .containsExactly("cy", "ann", "ann", "bob");
        }
    }

    private StateDirectory start() {
        StateDirectory store = new StateDirectory(directory, Rig.CODEC);
        rig.engine.keepStateIn(store);
        rig.add("poll", Rig.cron(1), attempt -> {
            CurrentFire fire = CurrentFire.get();
            long second = Duration.between(Rig.START, fire.due()).toSeconds();
            fire.note(AWKWARD);
            if (second > 300 && second < 360) {
                fire.fail(AWKWARD);
            }
        });
        return store;
    }
}
