package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskHistoryTest {

    private static final Instant START = Instant.parse("2026-03-01T00:00:00Z");
    private static final Duration ALL = TaskHistory.KEPT;

    private final TaskHistory history = new TaskHistory();

    @Test
    void aBucketCountsFiresAndKeepsTheExtremes() {
        history.add(started(START, Duration.ofMillis(7)));
        history.add(ended(START.plusSeconds(2), Duration.ofSeconds(2), Outcome.SUCCESS));
        history.add(started(START.plusSeconds(10), Duration.ofMillis(3)));
        history.add(ended(START.plusSeconds(11), Duration.ofSeconds(1), Outcome.TIMEOUT));
        history.add(new LogEntry.Started(nanos(START), nanos(START), true, LogEntry.Started.NO_FIRE));
        history.add(new LogEntry.Skipped(nanos(START.plusSeconds(59)), 4, nanos(START), nanos(START.plusSeconds(59))));
        history.add(missed(START, START.plusSeconds(2), 3, MissReason.OVERRUN));

        assertThat(history.buckets(ALL, START.plusSeconds(59)))
                .containsExactly(new HistoryBucket(
                        START,
                        START.plusSeconds(60),
                        2,
                        1,
                        1,
                        4,
                        Map.of(
                                MissReason.STARVED,
                                0L,
                                MissReason.OVERRUN,
                                3L,
                                MissReason.STALLED,
                                0L,
                                MissReason.DOWNTIME,
                                0L),
                        Duration.ofSeconds(2),
                        Duration.ofMillis(7)));
    }

    @Test
    void bucketsWidenWithAgeAndEndAfterThirtyDays() {
        Instant now = START;
        for (int minute = 0; minute < 40 * 24 * 60; minute++) {
            now = START.plusSeconds(60L * minute);
            history.add(started(now, Duration.ofMillis(1)));
        }

        List<HistoryBucket> buckets = history.buckets(Duration.ofDays(99), now);
        assertThat(buckets.get(0).from()).isEqualTo(START.plus(Duration.ofDays(9)));
        assertThat(buckets.stream().map(TaskHistoryTest::minutes).distinct())
                .containsExactly(1440L, 360L, 60L, 15L, 1L);
        assertThat(buckets).allSatisfy(bucket -> assertThat(bucket.started()).isEqualTo(minutes(bucket)));
        assertThat(sum(buckets, HistoryBucket::started)).isEqualTo(31 * 24 * 60);
        assertThat(sum(history.buckets(Duration.ofHours(24), now), HistoryBucket::started))
                .isEqualTo(25 * 60);
    }

    @Test
    void downtimeLiesWhereTheFiresWereDue() {
        Instant back = START.plus(Duration.ofDays(3));
        history.add(missed(START, back.minusSeconds(1), 3 * 86_400, MissReason.DOWNTIME));

        List<HistoryBucket> buckets = history.buckets(ALL, back);
        assertThat(buckets).allSatisfy(bucket -> assertThat(bucket.missed()).isEqualTo(60 * minutes(bucket)));
        assertThat(sum(buckets, HistoryBucket::missed)).isEqualTo(3 * 86_400);
    }

    @Test
    void ofALongDowntimeOnlyThirtyDaysShow() {
        Instant back = START.plus(Duration.ofDays(400));
        history.add(missed(START, back, 401, MissReason.DOWNTIME));

        assertThat(history.buckets(ALL, back)).hasSize(31).allMatch(bucket -> bucket.missed() == 1);
    }

    @Test
    void theNightsStretchOutlastsLaterTroubleAndItsSuccessorsAreReady() {
        for (int i = 0; i < 10; i++) {
            history.add(missed(START.plusSeconds(i), START.plusSeconds(i), 1000 + i, MissReason.STARVED, "backup"));
        }
        Instant later = START.plus(Duration.ofDays(5));
        for (int i = 0; i < 5000; i++) {
            history.add(missed(later.plusSeconds(i), later.plusSeconds(i), i == 17 ? 50 : 2, MissReason.OVERRUN));
        }

        assertThat(history.worstMisses(TaskHistory.KEPT, later))
                .hasSize(11)
                .first()
                .isEqualTo(new Miss(
                        START.plusSeconds(9), START.plusSeconds(9), 1009, MissReason.STARVED, List.of("backup")));
        assertThat(history.worstMisses(TaskHistory.KEPT, START.plus(Duration.ofDays(31))))
                .extracting(Miss::count)
                .containsExactly(50L, 2L, 2L, 2L, 2L, 2L, 2L, 2L, 2L, 2L);
    }

    @Test
    void eachDaysWorstStretchIsKeptWithItsBlockerAndARangeShowsOnlyItsOwn() {
        Instant night = START;
        for (int day = 0; day < 30; day++) {
            night = START.plus(Duration.ofDays(day));
            history.add(missed(night, night.plusSeconds(600), 1000 - day, MissReason.STARVED, "warehouseExport.run"));
            for (int minute = 20; minute < 60; minute++) {
                Instant later = night.plusSeconds(60L * minute);
                history.add(missed(later, later, 500, MissReason.STARVED, "other"));
            }
        }
        TaskHistory stored = TaskHistory.parse(history.toText());
        Instant morning = night.plus(Duration.ofHours(8));

        assertThat(stored.worstMisses(ALL, morning))
                .hasSize(30)
                .allMatch(miss -> miss.blockedBy().equals(List.of("warehouseExport.run")));
        assertThat(stored.worstMisses(Duration.ofDays(1), morning))
                .extracting(Miss::count)
                .startsWith(971L)
                .doesNotContain(972L);
    }

    @Test
    void aStretchThatTwoReplicasSawIsOne() {
        Instant next = START.plusSeconds(90);
        Miss whole = new Miss(START, next, 5, MissReason.STARVED, List.of("a b"));
        TaskHistory other = new TaskHistory();
        other.add(missed(START, START.plusSeconds(1), 2, MissReason.STARVED));
        history.add(new LogEntry.Missed(nanos(next), 3, nanos(next), nanos(next), whole, true));

        history.addAll(TaskHistory.parse(other.toText()), next);

        assertThat(history.worstMisses(TaskHistory.KEPT, next)).containsExactly(whole);
        assertThat(history.buckets(ALL, next)).extracting(HistoryBucket::missed).containsExactly(2L, 3L);
    }

    @Test
    void aCopyGoesItsOwnWay() {
        history.add(started(START, Duration.ZERO));
        TaskHistory copy = history.copy();
        history.add(started(START, Duration.ZERO));

        assertThat(sum(copy.buckets(ALL, START), HistoryBucket::started)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void sumsAndTheLimitHoldThroughClockStepsHugeNumbersAndLongNames(int seed) {
        Random random = new Random(seed);
        TaskHistory subject = history;
        Instant now = START;
        long skipped = 0;
        long lost = 0;
        List<Long> stretches = new ArrayList<>();
        for (int step = 0; step < 1500; step++) {
            long jump = random.nextInt(100) == 0 ? random.nextInt(-86_400, 86_400) : random.nextInt(2000);
            now = now.plusSeconds(jump);
            long count = 1 + (random.nextLong() >>> (seed % 2 == 0 ? 16 : 54));
            subject.add(new LogEntry.Skipped(nanos(now), count, nanos(now), nanos(now)));
            subject.add(ended(now, Duration.ofNanos(count), Outcome.FAILURE));
            subject.add(missed(
                    now.minusSeconds(random.nextInt(9000)).minusNanos(step),
                    now,
                    count,
                    MissReason.values()[step % 4],
                    "x".repeat(1 + random.nextInt(400)),
                    "ü"));
            skipped += count;
            lost += count;
            stretches.add(count);
            String text = subject.toText();
            assertThat(text.length()).isLessThanOrEqualTo(TaskHistory.MOST_CHARS);
            subject = step % 50 == 0 ? TaskHistory.parse(text) : subject;
        }

        List<HistoryBucket> buckets = subject.buckets(ALL, now);
        assertThat(sum(buckets, HistoryBucket::skipped)).isEqualTo(skipped);
        assertThat(sum(buckets, HistoryBucket::missed)).isEqualTo(lost);
        assertThat(sum(buckets, HistoryBucket::failed)).isEqualTo(1500);
        for (int i = 1; i < buckets.size(); i++) {
            assertThat(buckets.get(i).from())
                    .isAfterOrEqualTo(buckets.get(i - 1).to());
        }
        stretches.sort(Comparator.reverseOrder());
        assertThat(subject.worstMisses(TaskHistory.KEPT, now))
                .extracting(Miss::count)
                .startsWith(stretches.subList(0, 10).toArray(Long[]::new));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "history 2\n", "history 1\n5 1 3", "history 1\n5\n", "history 1\nmiss 1 2 3 eaten\n"})
    void aDamagedTextIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> TaskHistory.parse(text));
    }

    private static long minutes(HistoryBucket bucket) {
        return Duration.between(bucket.from(), bucket.to()).toMinutes();
    }

    private static long sum(List<HistoryBucket> buckets, ToLongFunction<HistoryBucket> value) {
        return buckets.stream().mapToLong(value).sum();
    }

    private static long nanos(Instant instant) {
        return Nanos.sinceEpoch(instant);
    }

    private static LogEntry started(Instant at, Duration lateness) {
        return new LogEntry.Started(nanos(at), nanos(at.minus(lateness)), false, lateness.toNanos());
    }

    private static LogEntry ended(Instant at, Duration duration, Outcome outcome) {
        Instant start = at.minus(duration);
        return new LogEntry.Ended(
                nanos(at), nanos(start), nanos(start), duration.toNanos(), outcome, 1, false, null, null);
    }

    private static LogEntry missed(Instant first, Instant last, long count, MissReason reason, String... blockers) {
        return new LogEntry.Missed(
                nanos(last),
                count,
                nanos(first),
                nanos(last),
                new Miss(first, last, count, reason, List.of(blockers)),
                true);
    }
}
