package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.forecast.ForecastTasks.lasting;
import static dev.punctual.internal.forecast.ForecastTasks.settings;
import static dev.punctual.internal.forecast.ForecastTasks.spec;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.forecast.Simulation.Mode;
import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** The system property {@code seeds} makes the search longer. */
class RepeatSkipperTest extends OnRig {

    private static final long[] PERIODS = {1, 2, 2, 3, 4, 6, 12, 12, 60, 60, 300, 907};
    private static final Duration MONTH = Duration.ofDays(31);

    @Test
    void skippingChangesNoResult() {
        long skippedAttempts = 0;
        long allAttempts = 0;
        int seedsThatSkipLosses = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 150); seed++) {
            Random random = new Random(seed);
            int threads = 1 + random.nextInt(3);
            startRandomTasks(threads, seed % 3 == 0, random);
            rig.advance(random.nextInt(10));
            ForecastInput input = rig.engine.forecastInput();
            Duration horizon = seconds(1_000L + random.nextInt(2_000));

            Simulation skipped = ForecastTasks.simulate(
                    input, threads, horizon, Mode.FULL, new WorkLimit(WorkLimit.MOST_FIRES, () -> 0));
            Simulation unskipped = ForecastTasks.simulate(
                    input, threads, horizon, Mode.UNSKIPPED, new WorkLimit(WorkLimit.MOST_FIRES, () -> 0));

            assertThat(skipped.results()).as("seed %d", seed).isEqualTo(unskipped.results());
            assertThat(skipped.pool(0).mostUsed).isEqualTo(unskipped.pool(0).mostUsed);
            skippedAttempts += unskipped.simulated() - skipped.simulated();
            allAttempts += unskipped.simulated();
            seedsThatSkipLosses +=
                    skipped.pool(0).hasStarved && skipped.simulated() < unskipped.simulated() / 2 ? 1 : 0;
        }
        assertThat(skippedAttempts).isGreaterThan(allAttempts / 4);
        assertThat(seedsThatSkipLosses).isGreaterThan(5);
    }

    @Test
    void aMonthOfAPollerAmongAHundredTasksIsMostlySkipped() {
        rig.engine.schedule(spec("poller", Schedule.fixedRate(Duration.ofMillis(500)), lasting(Duration.ofMillis(20))));
        long[] periods = {60, 300, 3_600, 86_400};
        for (int task = 1; task < 100; task++) {
            long period = periods[task % periods.length];
            rig.engine.schedule(
                    spec("task" + task, cron(period, task * 1_013L % period), lasting(Duration.ofMillis(200))));
        }

        Simulation month = ForecastTasks.simulate(
                rig.engine.forecastInput(), 1, MONTH, Mode.FULL, new WorkLimit(WorkLimit.MOST_FIRES, () -> 0));

        assertThat(month.results())
                .filteredOn(task -> task.name().equals("poller"))
                .singleElement()
                .satisfies(poller -> assertThat(poller.fires().due()).isEqualTo(MONTH.toSeconds() * 2 + 1));
        assertThat(month.simulated()).isLessThan(400_000);
    }

    @Test
    void aMeasuredFixedDelayFallsIntoStepWithPerMinuteCrons() {
        Schedule poller = Schedule.fixedDelay(Duration.ofMillis(500));
        Work work = attempt -> VirtualTime.sleep(Duration.ofNanos(37_123));
        rig.engine.schedule(new TaskSpec("poller", poller, Duration.ZERO, TaskSettings.DEFAULTS, false, work));
        for (int task = 1; task < 100; task++) {
            rig.engine.schedule(spec("task" + task, cron(60, task), lasting(Duration.ofNanos(20_000))));
        }
        rig.advance(2);

        assertThat(ForecastTasks.simulate(
                                rig.engine.forecastInput(),
                                1,
                                MONTH,
                                Mode.FULL,
                                new WorkLimit(WorkLimit.MOST_FIRES, () -> 0))
                        .simulated())
                .as("of nearly ten million")
                .isLessThan(2_000_000);
    }

    private void startRandomTasks(int threads, boolean hasGroups, Random random) {
        rig.close();
        rig = new Rig(threads);
        for (int index = 1 + random.nextInt(7); index > 0; index--) {
            long period = PERIODS[random.nextInt(PERIODS.length)];
            Duration duration =
                    Duration.ofMillis(250L * random.nextInt(random.nextInt(3) == 0 ? 3 * (int) period + 3 : 3));
            Tuning tuning = new Tuning()
                    .misfire(Misfire.values()[random.nextInt(3)])
                    .grace(random.nextInt(3))
                    .catchUpLimit(random.nextBoolean() ? null : 1 + random.nextInt(3));
            if (hasGroups && random.nextBoolean()) {
                tuning.group("ledger", 1);
            }
            Predicate<Instant> calendar = null;
            switch (random.nextInt(24)) {
                case 0 -> tuning.jitter(2);
                case 1, 2 -> tuning.timeout(1).retry(1 + random.nextInt(3), 1);
                case 3 -> calendar = fire -> fire.getEpochSecond() / 100 % 3 == 0;
                default -> {}
            }
            long phase = random.nextInt(60);
            List<Schedule> schedules = List.of(
                    cron(period),
                    cron(period, phase),
                    withGaps(period, 200 + 10 * phase),
                    rate(period),
                    delay(period),
                    Schedule.ONCE);
            // Some share a name, as prototypes do.
            String name = "task" + (random.nextInt(8) == 0 ? 0 : index);
            rig.engine.schedule(spec(
                    name, schedules.get(random.nextInt(schedules.size())), settings(tuning, duration, null, calendar)));
        }
    }

    /** Returns a cron that leaves out every third stretch of the given length, as one for office hours does. */
    private static Schedule withGaps(long period, long stretch) {
        CronFires all = Rig.fires(period, 0);
        return Schedule.cron(period + "s with gaps of " + stretch + "s", ZoneOffset.UTC, Dst.ONCE, time -> {
            long fire = all.after(time);
            while (fire / Nanos.SECOND / stretch % 3 == 2 && period < stretch) {
                fire = all.after(fire);
            }
            return fire;
        });
    }
}
