package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ObjLongConsumer;

/**
 * The closed buckets of a {@link TaskHistory}, as the lines of text in which they are stored. Lines may overlap and be
 * in any order, since whoever reads them adds them up. Times are minutes since the epoch, unless named otherwise.
 */
final class HistoryBuckets {

    private static final int HOUR = 60;
    private static final int DAY = 24 * HOUR;
    private static final long KEPT = TaskHistory.KEPT.toMinutes();

    /** Buckets have this width once they are this old. Each width divides the one before it, so buckets nest. */
    private record Tier(int minutes, int age) {}

    private static final List<Tier> TIERS =
            List.of(new Tier(DAY, 7 * DAY), new Tier(6 * HOUR, 36 * HOUR), new Tier(HOUR, 12 * HOUR), new Tier(15, 15));

    private static final Comparator<HistoryCounts> OUTERMOST_FIRST =
            Comparator.<HistoryCounts>comparingLong(counts -> counts.from).thenComparingInt(counts -> -counts.minutes);

    /** Halving the ages of the tiers this often makes them all zero. */
    private static final int MOST_HALVINGS = 14;

    /** Fires that are taken to be evenly spaced from the first to the last, in nanoseconds since the epoch. */
    record EvenFires(long first, long last, long count) {}

    private HistoryBuckets() {}

    /** Returns the buckets of the 30 days, in order and with no overlap. */
    static List<HistoryCounts> read(String lines, long now) {
        return merge(lines.lines().map(HistoryCounts::parse).toList(), now, 0);
    }

    /** Returns the same counts in at most so many characters. Long numbers make the buckets widen sooner. */
    static String compact(String lines, long now, int mostChars) {
        List<HistoryCounts> buckets = read(lines, now);
        String text = write(buckets);
        for (int halvings = 1; text.length() > mostChars; halvings++) {
            buckets = halvings <= MOST_HALVINGS ? merge(buckets, now, halvings) : buckets.subList(1, buckets.size());
            text = write(buckets);
        }
        return text;
    }

    /** Returns the lines that count fires in the buckets in which they were due. */
    static String spread(EvenFires fires, long now, ObjLongConsumer<HistoryCounts> enter) {
        List<HistoryCounts> buckets = new ArrayList<>();
        long last = Math.min(HistoryCounts.minuteOf(Math.max(fires.first(), fires.last())), now + KEPT);
        long minute = Math.max(HistoryCounts.minuteOf(fires.first()), Math.floorDiv(now - KEPT, DAY) * DAY);
        while (minute <= last) {
            HistoryCounts bucket = emptyBucket(minute, 1, now, 0);
            long count = dueBefore(bucket.to(), fires) - dueBefore(minute, fires);
            if (count > 0) {
                enter.accept(bucket, count);
                buckets.add(bucket);
            }
            minute = bucket.to();
        }
        return write(buckets);
    }

    private static long dueBefore(long minute, EvenFires fires) {
        if (minute <= HistoryCounts.minuteOf(fires.first())) {
            return 0;
        }
        if (minute > HistoryCounts.minuteOf(fires.last())) {
            return fires.count();
        }
        long elapsed = Nanos.minus(minute * HistoryCounts.MINUTE - 1, fires.first());
        return 1
                + BigInteger.valueOf(elapsed)
                        .multiply(BigInteger.valueOf(fires.count() - 1))
                        .divide(BigInteger.valueOf(Nanos.minus(fires.last(), fires.first())))
                        .longValue();
    }

    private static List<HistoryCounts> merge(List<HistoryCounts> buckets, long now, int halvings) {
        List<HistoryCounts> widened = new ArrayList<>();
        for (HistoryCounts bucket : buckets) {
            HistoryCounts wider = emptyBucket(bucket.from, bucket.minutes, now, halvings);
            wider.addAll(bucket);
            if (distance(wider.from, wider.minutes, now) < KEPT) {
                widened.add(wider);
            }
        }
        widened.sort(OUTERMOST_FIRST);
        List<HistoryCounts> merged = new ArrayList<>();
        HistoryCounts latest = null;
        for (HistoryCounts bucket : widened) {
            if (latest != null && bucket.from < latest.to()) {
                latest.addAll(bucket);
            } else {
                merged.add(bucket);
                latest = bucket;
            }
        }
        return merged;
    }

    /** Returns the bucket that a span belongs to at its age. */
    private static HistoryCounts emptyBucket(long from, int minutes, long now, int halvings) {
        for (Tier tier : TIERS) {
            long aligned = from - Math.floorMod(from, tier.minutes());
            if (tier.minutes() > minutes && distance(aligned, tier.minutes(), now) >= tier.age() >> halvings) {
                return new HistoryCounts(aligned, tier.minutes());
            }
        }
        return new HistoryCounts(from, minutes);
    }

    /** A span lies ahead after the clock was set back. It then widens with its distance too, to stay bounded. */
    private static long distance(long from, int minutes, long now) {
        return Math.max(now - (from + minutes), from - now);
    }

    private static String write(List<HistoryCounts> buckets) {
        StringBuilder lines = new StringBuilder();
        buckets.forEach(bucket -> bucket.appendLine(lines));
        return lines.toString();
    }
}
