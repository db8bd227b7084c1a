package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.SharedTask.Start;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedTaskTest {

    private static final Schedule CRON = Crons.parse("*/10 * * * * *", ZoneOffset.UTC, Dst.ONCE);
    private static final Schedule RATE = new Schedule.FixedRate(Duration.ofSeconds(10));
    private static final Schedule DELAY = new Schedule.FixedDelay(Duration.ofSeconds(10));

    private SharedTask task;

    @ParameterizedTest
    @CsvSource({"cron, , 1, 9", "rate, , 1, 9", "cron, CATCH_UP, 10, 0", "rate, CATCH_UP, 10, 0", "rate, DROP, 0, 10"})
    void afterDowntimeATaskRunsOnceOrAsItsMisfireSays(String kind, Misfire misfire, int runs, long lost) {
        begin(kind.equals("cron") ? CRON : RATE, misfire, OnCrash.RERUN);
        task.settleAsDowntime(seconds(105));

        int made = 0;
        for (; reopen().start("a") != null; made++) {
            task.endAttempt(Outcome.SUCCESS, null);
        }
        assertThat(made).isEqualTo(runs);
        assertThat(task.store().fires().missed(MissReason.DOWNTIME)).isEqualTo(lost);
    }

    @Test
    void aCrashedFireIsRepeatedOnceAndAFixedDelayCountsFromTheRepeat() {
        begin(DELAY, null, OnCrash.RERUN);
        Instant due = crashAt(10, 40);

        assertThat(reopen().start("b")).isEqualTo(new Start(due, 1, null));
        task.settle(seconds(43));
        task.endAttempt(Outcome.SUCCESS, null);
        assertThat(task.wakeAt()).isEqualTo(seconds(53));
        assertThat(task.store().fires().started()).isOne();
    }

    @Test
    void anAbandonedFireIsNotRepeated() {
        begin(CRON, null, OnCrash.ABANDON);
        Instant due = crashAt(10, 45);

        assertThat(reopen().start("b").due()).isAfter(due);
        assertThat(task.store().fires().missed(MissReason.DOWNTIME)).isEqualTo(2);
    }

    @Test
    void aPauseHoldsTheRepeatOfACrashedFire() {
        begin(CRON, null, OnCrash.RERUN);
        Instant due = crashAt(10, 40);
        task.setPaused(true);
        assertThat(reopen().start("b")).isNull();

        task.setPaused(false);
        assertThat(reopen().start("b").due()).isEqualTo(due);
    }

    @Test
    void aDeclarationWithOtherSettingsAndTheSameScheduleKeepsTheNextFire() {
        begin(RATE, null, OnCrash.RERUN);
        task.settle(seconds(7));
        task.publish(declaration(RATE, Misfire.DROP, OnCrash.ABANDON), Duration.ZERO);

        assertThat(task.wakeAt()).isEqualTo(seconds(10));
    }

    @Test
    void silenceLeavesOutPausedTime() {
        begin(CRON, null, OnCrash.RERUN);
        task.settle(seconds(4));
        task.setPaused(true);
        reopen().settle(seconds(1000));
        task.setPaused(false);

        assertThat(reopen().snapshot(seconds(1002)).silence()).isEqualTo(Duration.ofSeconds(6));
    }

    @Test
    void whateverBefallsATaskItsLedgerBalancesAndNoFireStartsTwice() {
        LongStream.range(0, 200).forEach(seed -> {
            Random random = new Random(seed);
            begin(CRON, null, OnCrash.RERUN);
            List<Instant> started = new ArrayList<>();
            long now = seconds(0);
            for (int step = 0; step < 100; step++) {
                // Now and then a little backwards, as from a replica whose clock trails.
                now += random.nextLong(-seconds(1), seconds(15));
                reopen().settle(now);
                takeRandomStep(random, now, started);

                Fires fires = task.store().fires();
                assertThat(fires.started() + fires.missed() + fires.skipped() + fires.waiting())
                        .as("seed %d", seed)
                        .isEqualTo(fires.due());
                assertThat(fires.started()).as("seed %d", seed).isEqualTo(started.size());
            }
            assertThat(started).as("seed %d", seed).doesNotHaveDuplicates().isSorted();
        });
    }

    private void takeRandomStep(Random random, long now, List<Instant> started) {
        Schedule schedule = List.of(CRON, RATE, DELAY).get(random.nextInt(3));
        Misfire misfire = random.nextBoolean() ? null : Misfire.values()[random.nextInt(3)];
        switch (random.nextInt(16)) {
            case 0 -> task.setPaused(random.nextInt(3) == 0);
            case 1 -> task.reschedule(schedule);
            case 2 -> task.reset();
            case 3 -> task.askForRun();
            case 4 -> task.crash();
            case 5 -> task.settleAsDowntime(now + seconds(random.nextInt(30)));
            case 6 -> task.publish(declaration(schedule, misfire, OnCrash.values()[random.nextInt(2)]), Duration.ZERO);
            default -> {
                if (task.isOnThread()) {
                    task.endAttempt(Outcome.SUCCESS, null);
                }
                Start start = task.start("a");
                if (start != null && start.arrival() != null) {
                    started.add(start.due());
                }
            }
        }
    }

    private void begin(Schedule schedule, Misfire misfire, OnCrash onCrash) {
        Duration initialDelay = schedule.equals(CRON) ? Duration.ZERO : Duration.ofSeconds(10);
        task = SharedTask.begin("job", declaration(schedule, misfire, onCrash), TaskSettings.DEFAULTS, initialDelay, 0);
    }

    private Instant crashAt(long start, long noticed) {
        task.settle(seconds(start));
        Instant due = task.start("a").due();
        reopen().settleAsDowntime(seconds(noticed));
        assertThat(task.crash().outcome()).isEqualTo(Outcome.CRASHED);
        return due;
    }

    /** Passes the task through its stored form, as between any two replicas. */
    private SharedTask reopen() {
        task = new SharedTask(
                "job", StoredFormat.read(StoredFormat.write(task.store())), TaskSettings.DEFAULTS, List::of);
        return task;
    }

    private static Declaration declaration(Schedule schedule, Misfire misfire, OnCrash onCrash) {
        return new Declaration(schedule, true, misfire, Duration.ofSeconds(1), null, null, Dst.ONCE, onCrash);
    }

    private static long seconds(long count) {
        return count * Nanos.SECOND;
    }
}
