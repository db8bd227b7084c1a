package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.OVERRUN;
import static dev.punctual.internal.rules.MissReason.STALLED;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.LedgerModel.Kind;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LedgerPropertyTest extends OnRig {

    private static final int SEEDS = 300;
    private static final int STEPS = 150;

    @Test
    void theLedgerBalancesAndEqualsTheModelAtEveryStep() {
        Map<MissReason, Long> seen = new EnumMap<>(MissReason.class);
        for (int seed = 0; seed < SEEDS; seed++) {
            play(seed).forEach(task -> task.missed.forEach((reason, count) -> seen.merge(reason, count, Long::sum)));
        }
        assertThat(List.of(seen.get(STARVED), seen.get(OVERRUN), seen.get(STALLED)))
                .allMatch(count -> count > 1_000);
    }

    private List<LedgerModel.Task> play(int seed) {
        Random random = new Random(seed);
        int threads = 1 + random.nextInt(3);
        rig.close();
        rig = new Rig(threads);
        LedgerModel model = new LedgerModel(threads);
        for (int count = 1 + random.nextInt(6); count > 0; count--) {
            addTask(model, random);
        }
        // Half of the plays are read seldom, since reading settles and must change no count.
        int readEvery = seed % 2 == 0 ? 1 : 37;
        for (int step = STEPS; step >= 0; step--) {
            takeStep(model, random);
            if (step % readEvery == 0) {
                compare(model, "seed " + seed + ", " + step + " steps from the end");
            }
        }
        return model.tasks;
    }

    private void addTask(LedgerModel model, Random random) {
        Kind kind = Kind.values()[random.nextInt(3)];
        long period = 1L + random.nextInt(12);
        long initialDelay = 1L + random.nextInt(5);
        Tuning tuning = new Tuning()
                .misfire(random.nextInt(4) == 0 ? null : Misfire.values()[random.nextInt(3)])
                .grace(random.nextInt(8))
                .catchUpLimit(random.nextBoolean() ? null : 1 + random.nextInt(4));
        long[] durations = random.longs(40, 1, random.nextBoolean() ? 3 : 15).toArray();
        Schedule schedule = kind == Kind.CRON ? cron(period) : kind == Kind.RATE ? rate(period) : delay(period);
        rig.add("task" + model.tasks.size(), schedule, initialDelay, tuning, taking(durations));
        model.add(new LedgerModel.Task(kind, period, tuning, durations), initialDelay);
    }

    private void takeStep(LedgerModel model, Random random) {
        int choice = random.nextInt(40);
        if (choice == 0) {
            long step = random.nextInt(80) - 20L;
            if (step < 0) {
                compare(model, "before a step back"); // Fires not yet settled would be lived through again.
            }
            model.stepWallClock(step);
            rig.time.stepWallClock(seconds(step));
        } else if (choice < 4) {
            int index = random.nextInt(model.tasks.size());
            model.pause(model.tasks.get(index), choice == 1);
            if (choice == 1) {
                rig.steer("task" + index, TaskAction.Kind.PAUSE);
            } else {
                rig.steer("task" + index, TaskAction.Kind.RESUME);
            }
            rig.advance(0);
        } else {
            model.tick();
            rig.advance(1);
        }
    }

    private void compare(LedgerModel model, String where) {
        for (int index = 0; index < model.tasks.size(); index++) {
            FireCounts fires = rig.snapshot("task" + index).fires();
            assertThat(fires)
                    .as("task%d, %s", index, where)
                    .isEqualTo(model.tasks.get(index).fires());
            assertThat(fires.due()).isEqualTo(fires.started() + fires.missed() + fires.skipped() + fires.waiting());
        }
    }
}
