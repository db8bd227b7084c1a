package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Thirty days of one task: buckets that widen with age, and the stretches that lost most fires. Not thread-safe.
 *
 * <p>Only the open bucket and the latest stretch are objects. The rest is kept as the text in which it is stored, so one
 * limit bounds both memory and storage, and to copy, store or load a history parses nothing. New lines are appended,
 * and merged once the text has grown by a quarter. Arrays of buckets would cost an idle task as much as a busy one.
 */
public final class TaskHistory {

    /** How far back a history goes. */
    public static final Duration KEPT = Duration.ofDays(30);

    /** The width of the newest buckets. They begin on the minute. */
    public static final Duration BUCKET = Duration.ofMinutes(1);

    /** No text is longer. It is all ASCII. */
    public static final int MOST_CHARS = 8_900;

    private static final String HEADER = "history 1\n";
    private static final int MOST_BUCKET_CHARS = 5_000;
    private static final int MOST_STRETCH_CHARS = 3_600;

    /** The room that merging leaves for new lines, so that it is not needed again at once. */
    private static final int SPARE_CHARS = 300;

    private @Nullable HistoryCounts open;
    private String buckets = "";
    private int mergeBucketsAt = SPARE_CHARS;
    private @Nullable Miss latestStretch;
    private String stretches = "";

    public TaskHistory() {}

    /**
     * Reads what {@link #toText()} gave.
     *
     * @throws IllegalArgumentException if the text is damaged, or of another format
     */
    public static TaskHistory parse(String text) {
        TaskHistory history = parseIntact(text);
        try {
            history.buckets.lines().forEach(HistoryCounts::parse);
            history.stretches.lines().forEach(HistoryStretches::parse);
        } catch (RuntimeException damage) {
            throw new IllegalArgumentException("The history is damaged: " + damage.getMessage(), damage);
        }
        return history;
    }

    /** Like {@link #parse}, for a text that a checksum vouches for. It looks at no line but the first. */
    public static TaskHistory parseIntact(String text) {
        if (!text.startsWith(HEADER) || !text.endsWith("\n")) {
            throw new IllegalArgumentException("The history is not a whole text of format 1");
        }
        int firstStretch = text.indexOf(HistoryStretches.KEYWORD);
        int endOfBuckets = firstStretch < 0 ? text.length() : firstStretch;
        TaskHistory history = new TaskHistory();
        history.setBuckets(text.substring(HEADER.length(), endOfBuckets));
        history.stretches = text.substring(endOfBuckets);
        return history;
    }

    public String toText() {
        String allStretches = allStretches();
        if (latestStretch != null && allStretches.length() > MOST_STRETCH_CHARS) {
            allStretches = HistoryStretches.compact(allStretches, latestStretch.last(), MOST_STRETCH_CHARS);
        }
        return HEADER + buckets + openLine() + allStretches;
    }

    /** Counts an event. Kinds that a history does not show are ignored. */
    public void add(LogEntry event) {
        if (event instanceof LogEntry.Started started) {
            if (started.isFire()) {
                bucketAt(started.time()).start(started.lateness());
            } else if (started.manual()) {
                bucketAt(started.time()).startManual();
            }
        } else if (event instanceof LogEntry.Ended ended) {
            bucketAt(ended.time()).end(ended.duration(), ended.outcome().isFailure());
        } else if (event instanceof LogEntry.Skipped skipped) {
            addFires(skipped.first(), skipped.last(), skipped.count(), skipped.time(), HistoryCounts::skip);
        } else if (event instanceof LogEntry.Missed missed) {
            MissReason reason = missed.stretch().reason();
            addFires(
                    missed.first(),
                    missed.last(),
                    missed.count(),
                    missed.time(),
                    (bucket, count) -> bucket.miss(reason, count));
            addStretch(missed.stretch(), missed.time());
        }
    }

    /** Adds a history of other events of the same task. A stretch that both have seen stays one stretch. */
    public void addAll(TaskHistory other, Instant now) {
        appendBuckets(other.allBuckets(), minuteOf(now));
        appendStretches(other.allStretches(), now);
    }

    public boolean isEmpty() {
        return open == null && buckets.isEmpty() && latestStretch == null && stretches.isEmpty();
    }

    /** Returns an independent copy. It is cheap, so take one under a lock and read it outside. */
    public TaskHistory copy() {
        TaskHistory copy = new TaskHistory();
        if (open != null) {
            copy.open = new HistoryCounts(open.from, open.minutes);
            copy.open.addAll(open);
        }
        copy.setBuckets(buckets);
        copy.latestStretch = latestStretch;
        copy.stretches = stretches;
        return copy;
    }

    /**
     * Returns the buckets that reach into the range before {@code now}, oldest first. They do not overlap, and where
     * nothing happened there is none. Any that lie ahead, since the clock was set back, are included.
     */
    public List<HistoryBucket> buckets(Duration range, Instant now) {
        long first = minuteOf(now.minus(range.compareTo(KEPT) < 0 ? range : KEPT));
        return HistoryBuckets.read(allBuckets(), minuteOf(now)).stream()
                .filter(bucket -> bucket.to() > first)
                .map(HistoryCounts::read)
                .toList();
    }

    /**
     * Returns the ten stretches of the range that lost most fires, and the worst of each of its days in UTC: the worst
     * first, and of equals the latest.
     */
    public List<Miss> worstMisses(Duration range, Instant now) {
        return HistoryStretches.worst(allStretches(), now.minus(range.compareTo(KEPT) < 0 ? range : KEPT));
    }

    private HistoryCounts bucketAt(long time) {
        long minute = HistoryCounts.minuteOf(time);
        if (open == null || open.from != minute) {
            appendBuckets(openLine(), minute);
            open = new HistoryCounts(minute, 1);
        }
        return open;
    }

    private void addFires(long first, long last, long count, long time, ObjLongConsumer<HistoryCounts> enter) {
        long now = HistoryCounts.minuteOf(time);
        if (HistoryCounts.minuteOf(first) == now && HistoryCounts.minuteOf(last) == now) {
            enter.accept(bucketAt(time), count);
        } else {
            appendBuckets(HistoryBuckets.spread(new HistoryBuckets.EvenFires(first, last, count), now, enter), now);
        }
    }

    private void addStretch(Miss stretch, long time) {
        if (latestStretch != null && !HistoryStretches.same(latestStretch, stretch)) {
            appendStretches(HistoryStretches.toLine(latestStretch), Nanos.toInstant(time));
        }
        latestStretch = stretch;
    }

    private void appendBuckets(String lines, long now) {
        buckets = buckets.concat(lines);
        if (buckets.length() > mergeBucketsAt) {
            setBuckets(HistoryBuckets.compact(buckets, now, MOST_BUCKET_CHARS - SPARE_CHARS));
        }
    }

    private void setBuckets(String lines) {
        buckets = lines;
        mergeBucketsAt = Math.min(MOST_BUCKET_CHARS, lines.length() + Math.max(SPARE_CHARS, lines.length() / 4));
    }

    private void appendStretches(String lines, Instant now) {
        stretches = stretches.concat(lines);
        if (stretches.length() > MOST_STRETCH_CHARS) {
            stretches = HistoryStretches.compact(stretches, now, MOST_STRETCH_CHARS - SPARE_CHARS);
        }
    }

    private String openLine() {
        return open == null ? "" : open.appendLine(new StringBuilder(64)).toString();
    }

    private String allBuckets() {
        return buckets.concat(openLine());
    }

    private String allStretches() {
        return latestStretch == null ? stretches : stretches.concat(HistoryStretches.toLine(latestStretch));
    }

    private static long minuteOf(Instant instant) {
        return Math.floorDiv(instant.getEpochSecond(), 60);
    }
}
