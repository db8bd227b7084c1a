package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForecastPropertyTest extends OnRig {

    private static final int SEEDS = 250;
    private static final long HORIZON = 300;

    private boolean hasGroups;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theForecastEqualsWhatThenHappens(boolean withGroups) {
        hasGroups = withGroups;
        long starved = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            startRandomTasks(1 + random.nextInt(3), random);
            rig.advance(random.nextInt(60));
            pauseAtRandom(random);

            Forecast forecast = Forecaster.forecast(rig.engine, seconds(HORIZON), null);
            Map<String, FireCounts> before = new HashMap<>();
            rig.engine
                    .tasks()
                    .forEach(task -> before.put(task.name(), task.snapshot().fires()));
            Map<String, Long> worstLateness = watchLateness();
            rig.advance(HORIZON);

            for (Forecast.Task task : forecast.tasks()) {
                FireCounts happened =
                        since(before.get(task.name()), rig.snapshot(task.name()).fires());
                assertThat(task.fires()).as("%s, seed %d", task.name(), seed).isEqualTo(happened);
                if (happened.waiting() == 0) {
                    assertThat(task.worstLateness())
                            .as("%s, seed %d", task.name(), seed)
                            .hasNanos(worstLateness.getOrDefault(task.name(), 0L));
                }
                starved += happened.missed(STARVED);
            }
        }
        assertThat(starved).isGreaterThan(1_000);
    }

    @Test
    void theRecommendedPoolIsTheSmallestThatStarvesNoFire() {
        for (int seed = 0; seed < SEEDS / 5; seed++) {
            startRandomTasks(1, new Random(seed));
            int recommended =
                    Forecaster.forecast(rig.engine, seconds(HORIZON), null).recommendedPoolSize();

            for (int threads = 1; threads <= recommended; threads++) {
                startRandomTasks(threads, new Random(seed));
                rig.advance(HORIZON);
                boolean starves = rig.engine.tasks().stream()
                        .anyMatch(task -> task.snapshot().fires().missed(STARVED) > 0);
                assertThat(starves).as("seed %d on %d threads", seed, threads).isEqualTo(threads < recommended);
            }
        }
    }

    private void startRandomTasks(int threads, Random random) {
        rig.close();
        rig = new Rig(threads);
        for (int index = 2 + random.nextInt(6); index > 0; index--) {
            long period = 1L + random.nextInt(30);
            long duration = random.nextInt(random.nextBoolean() ? 3 : 20);
            Tuning tuning = new Tuning()
                    .expected(duration)
                    .misfire(Misfire.values()[random.nextInt(3)])
                    .grace(random.nextInt(5))
                    .catchUpLimit(random.nextBoolean() ? null : 1 + random.nextInt(3));
            int feature = random.nextInt(8);
            switch (feature) {
                case 0 -> tuning.jitter(1 + random.nextInt(10));
                case 1 -> tuning.dedicated();
                case 2 -> tuning.timeout(1 + random.nextInt(8)).retry(1 + random.nextInt(3), 2);
                default -> {}
            }
            // Which of two pools is first to ask for a place at one instant cannot be foreseen.
            if (hasGroups && feature != 1 && random.nextInt(4) > 0) {
                int limit = 1 + random.nextInt(2);
                tuning.group("of " + limit, limit);
            }
            List<Schedule> schedules = List.of(cron(period), cron(period), rate(period), delay(period), Schedule.ONCE);
            Schedule schedule = schedules.get(random.nextInt(5)).inheriting(randomDates(random));
            rig.add("task" + index, schedule, random.nextInt(10), tuning, taking(duration));
        }
    }

    private static Dates randomDates(Random random) {
        Instant starts = Rig.START.plusSeconds(random.nextInt(120));
        Instant ends = starts.plusSeconds(random.nextInt(300));
        return random.nextBoolean()
                ? Dates.UNSET
                : new Dates(
                        DateBound.parse("starts", starts.toString()),
                        DateBound.parse("ends", ends.toString()),
                        1 + random.nextInt(3),
                        null,
                        null);
    }

    private void pauseAtRandom(Random random) {
        for (int left = random.nextInt(3); left > 0; left--) {
            Instant until = rig.time.now().plusSeconds(1L + random.nextInt(100));
            TaskAction pause =
                    TaskAction.pause("ann", null, until, TaskSnapshot.PausedFires.values()[random.nextInt(2)]);
            if (random.nextBoolean()) {
                rig.engine.fleet().steerAll(pause);
            } else {
                rig.task("task1").steer(pause);
            }
            rig.advance(random.nextInt(20));
        }
    }

    private Map<String, Long> watchLateness() {
        Map<String, Long> worst = new HashMap<>();
        rig.engine.addListener(new EngineListener() {
            @Override
            public void started(String name, long latenessNanos) {
                worst.merge(name, latenessNanos, Math::max);
            }
        });
        return worst;
    }

    private static FireCounts since(FireCounts before, FireCounts after) {
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        after.missedByReason().forEach((reason, count) -> missed.put(reason, count - before.missed(reason)));
        return new FireCounts(
                after.due() - before.due() + before.waiting(),
                after.started() - before.started(),
                missed,
                after.skipped() - before.skipped(),
                after.waiting(),
                false);
    }
}
