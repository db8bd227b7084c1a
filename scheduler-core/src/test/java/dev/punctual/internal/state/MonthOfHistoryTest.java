package dev.punctual.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A task's history against its ledger, through a month of starvation, failures, pauses and restarts. */
class MonthOfHistoryTest extends OnRig {

    private static final long PERIOD = 600;
    private static final long HOUR = 3600;
    private static final long DAY = 24 * HOUR;

    @TempDir
    Path directory;

    private StateDirectory store;
    private long failures;

    @Test
    void theBucketsSumToTheLedgerOnEveryDay() throws IOException {
        start(0);
        for (int day = 1; day <= 29; day++) {
            if (day == 10) {
                restartAfter(3 * DAY);
                day += 3;
            } else if (day % 7 == 0) {
                restartAfter(0);
            }
            rig.block(2 * HOUR + 30, day * PERIOD);
            rig.advance(20 * HOUR);
            rig.task("poll").steer(TaskAction.of(TaskAction.Kind.PAUSE, "test"));
            rig.advance(HOUR);
            rig.task("poll").steer(TaskAction.of(TaskAction.Kind.RESUME, "test"));
            rig.advance(3 * HOUR);

            FireCounts ledger = rig.snapshot("poll").fires();
            assertThat(ledger.due()).isEqualTo(day * DAY / PERIOD);
            assertThat(sum(HistoryBucket::started)).isEqualTo(ledger.started());
            assertThat(sum(HistoryBucket::skipped)).isEqualTo(ledger.skipped()).isPositive();
            assertThat(sum(HistoryBucket::failed)).isEqualTo(failures).isPositive();
            for (MissReason reason : MissReason.values()) {
                assertThat(sum(bucket -> bucket.missedByReason().get(reason))).isEqualTo(ledger.missed(reason));
            }
        }

        assertThat(rig.engine.cronMissedAnywhere())
                .isEqualTo(rig.snapshot("poll").fires().missed());
        TaskHistory history = rig.task("poll").history();
        assertThat(history.toText().length()).isLessThan(9_000);
        List<Miss> worst = history.worstMisses(TaskHistory.KEPT, rig.time.now());
        assertThat(worst).extracting(Miss::count).startsWith(431L, 28L, 27L, 26L, 25L, 24L, 23L, 22L, 21L, 20L);
        assertThat(worst.get(0).reason()).isEqualTo(MissReason.DOWNTIME);
        assertThat(worst.get(1).blockedBy()).containsExactly("blocker");
        assertThat(buckets())
                .filteredOn(bucket -> bucket.from().equals(Rig.START.plus(Duration.ofDays(10))))
                .extracting(HistoryBucket::missed)
                .containsExactly(DAY / PERIOD);
    }

    @Test
    void theSkipsOfALongPauseLieWhereTheFiresWereDue() {
        start(0);
        rig.task("poll").steer(TaskAction.of(TaskAction.Kind.PAUSE, "test"));
        rig.advance(6 * HOUR);

        assertThat(buckets()).hasSize(25).allMatch(bucket -> bucket.skipped() <= 2);
        assertThat(sum(HistoryBucket::skipped)).isEqualTo(36);
    }

    @AfterEach
    void close() throws IOException {
        store.close();
    }

    private void restartAfter(long seconds) throws IOException {
        long now = Duration.between(Rig.START, rig.time.now()).toSeconds();
        rig.close();
        store.close();
        rig = new Rig(1);
        start(now + seconds);
    }

    private void start(long second) {
        rig.advance(second);
        store = new StateDirectory(directory, Rig.CODEC);
        rig.engine.keepStateIn(store);
        rig.add("poll", Rig.cron(PERIOD), attempt -> {
            if (CurrentFire.get().due().getEpochSecond() % (5 * HOUR) == 0) {
                failures++;
                throw new IllegalStateException("every fifth hour");
            }
        });
    }

    private List<HistoryBucket> buckets() {
        return rig.task("poll").history().buckets(TaskHistory.KEPT, rig.time.now());
    }

    private long sum(ToLongFunction<HistoryBucket> value) {
        return buckets().stream().mapToLong(value).sum();
    }
}
