package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StoredTask;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The same random life is led by the engine, on its queue and workers, and by a task that is text between its steps. */
class NodeAgainstRowPropertyTest extends OnRig {

    private static final int SEEDS = 200;

    private StoredTask row;
    private long[] durations;
    private int attemptsOnRow;
    private long attemptEnd;

    @Test
    void bothAgreeAfterEveryEvent() {
        long runs = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            begin(random);
            for (long second = 1; second < 120; second++) {
                rig.advance(1);
                driveRow(second);
                if (random.nextInt(5) == 0) {
                    steerBoth(randomAction(random, second), second, seed);
                }
                assertThat(comparable(rig.snapshot("task")))
                        .as("seed %d at %d s", seed, second)
                        .isEqualTo(comparable(row.snapshot(second)));
            }
            runs += attemptsOnRow;
        }
        assertThat(runs).isGreaterThan(2_000);
    }

    private void begin(Random random) {
        rig.close();
        rig = new Rig(1);
        Schedule schedule = random.nextInt(5) > 0
                ? randomSchedule(random)
                : random.nextBoolean() ? new Schedule.Once() : new Schedule.None();
        Tuning tuning = new Tuning()
                .retry(1 + random.nextInt(3), 2)
                .catchUpLimit(3)
                .grace(2)
                .misfire(random.nextBoolean() ? null : Misfire.values()[random.nextInt(3)]);
        durations = random.longs(500, 1, 9).toArray();
        attemptsOnRow = 0;
        attemptEnd = -1;
        int[] attempts = {0};
        rig.add("task", schedule, 20, tuning, attempt -> {
            long duration = durations[attempts[0]++];
            VirtualTime.sleep(seconds(duration));
            if (fails(duration)) {
                throw new IllegalStateException();
            }
        });
        row = new StoredTask(schedule, tuning.build(), 20);
    }

    private void driveRow(long second) {
        row.step(second, state -> {
            if (state.isInAttempt() && (attemptEnd == second || state.isInterruptWanted())) {
                state.endAttempt(
                        fails(durations[attemptsOnRow - 1])
                                ? AttemptResult.failed(Outcome.FAILURE, null)
                                : AttemptResult.SUCCESS);
            }
            if (state.start("a") != null) {
                attemptEnd = second + durations[attemptsOnRow++];
            }
        });
    }

    private void steerBoth(TaskAction action, long second, int seed) {
        assertThat(outcomeOf(() -> rig.task("task").steer(action)))
                .as("%s, seed %d", action, seed)
                .isEqualTo(outcomeOf(() -> row.step(second, state -> state.steer(action))));
        rig.advance(0);
        driveRow(second);
    }

    /** All but the replica's name and the text of a failure. */
    private static List<Object> comparable(TaskSnapshot task) {
        return Arrays.asList(
                task.schedule().toString(),
                task.rescheduled(),
                task.state(),
                task.fires(),
                task.manualRuns(),
                task.retries(),
                task.lastSuccess(),
                task.paused(),
                task.replaysWaiting(),
                task.running() == null
                        ? null
                        : List.of(
                                task.running().due(),
                                task.running().start(),
                                task.running().attempt()),
                task.recentRuns().stream()
                        .map(run -> List.of(
                                run.due(), run.start(), run.duration(), run.outcome(), run.attempts(), run.manual()))
                        .toList(),
                task.recentMisses(),
                task.actions(),
                task.waitingSince(),
                task.nextFire(),
                task.silence());
    }

    private static String outcomeOf(Runnable step) {
        try {
            step.run();
            return "accepted";
        } catch (IllegalStateException | IllegalArgumentException refusal) {
            return refusal.toString();
        }
    }

    private static TaskAction randomAction(Random random, long second) {
        Kind kind = Kind.values()[random.nextInt(Kind.values().length)];
        Instant now = START.plusSeconds(second);
        return switch (kind) {
            case PAUSE ->
                TaskAction.pause("ann", null, random.nextInt(4) == 0 ? null : now.plusSeconds(random.nextInt(15)));
            case RESCHEDULE -> TaskAction.reschedule("ann", randomSchedule(random));
            case REPLAY ->
                TaskAction.replay("ann", START, random.nextBoolean() ? null : START.plusSeconds(random.nextInt(20)));
            default -> TaskAction.of(kind, "ann");
        };
    }

    private static Schedule randomSchedule(Random random) {
        long period = 1L + random.nextInt(10);
        return List.of(cron(period), rate(period), delay(period)).get(random.nextInt(3));
    }

    private static boolean fails(long duration) {
        return duration % 3 == 0;
    }
}
