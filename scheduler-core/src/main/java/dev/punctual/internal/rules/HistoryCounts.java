package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** The numbers of one bucket while they can change, and their line of text. Times are minutes since the epoch. */
final class HistoryCounts {

    static final long MINUTE = 60 * Nanos.SECOND;

    // The places of the values in a line. Those that are mostly zero come last, where zeros are left out.
    private static final int LONGEST_MICROS = 0;
    private static final int LATEST_MICROS = 1;
    private static final int STARTED = 2;
    private static final int FAILED = 3;
    private static final int SKIPPED = 4;
    private static final int MISSED = 5;
    private static final List<MissReason> REASONS =
            List.of(MissReason.STARVED, MissReason.OVERRUN, MissReason.STALLED, MissReason.DOWNTIME);
    private static final int MANUAL = MISSED + REASONS.size();

    final long from;
    final int minutes;
    private final long[] values = new long[MANUAL + 1];

    HistoryCounts(long from, int minutes) {
        this.from = from;
        this.minutes = minutes;
    }

    static long minuteOf(long nanos) {
        return Math.floorDiv(nanos, MINUTE);
    }

    long to() {
        return from + minutes;
    }

    void start(long lateness) {
        values[STARTED]++;
        keepGreater(LATEST_MICROS, lateness);
    }

    void startManual() {
        values[MANUAL]++;
    }

    void end(long duration, boolean failed) {
        values[FAILED] += failed ? 1 : 0;
        keepGreater(LONGEST_MICROS, duration);
    }

    void skip(long count) {
        values[SKIPPED] += count;
    }

    void miss(MissReason reason, long count) {
        values[MISSED + REASONS.indexOf(reason)] += count;
    }

    private void keepGreater(int place, long nanos) {
        values[place] = Math.max(values[place], -Math.floorDiv(-nanos, 1000));
    }

    void addAll(HistoryCounts other) {
        for (int place = 0; place < values.length; place++) {
            values[place] = place < STARTED
                    ? Math.max(values[place], other.values[place])
                    : Nanos.plus(values[place], other.values[place]);
        }
    }

    HistoryBucket read() {

        return new HistoryBucket(
                Instant.ofEpochSecond(from * 60),
                Instant.ofEpochSecond(to() * 60),
                values[STARTED],
                values[MANUAL],
                values[FAILED],
                values[SKIPPED],
                MissReason.each(reason -> values[MISSED + REASONS.indexOf(reason)]),
                Duration.of(values[LONGEST_MICROS], ChronoUnit.MICROS),
                Duration.of(values[LATEST_MICROS], ChronoUnit.MICROS));
    }

    StringBuilder appendLine(StringBuilder text) {
        int used = values.length;
        while (used > 0 && values[used - 1] == 0) {
            used--;
        }
        text.append(from).append(' ').append(minutes);
        for (int place = 0; place < used; place++) {
            text.append(' ').append(values[place]);
        }
        return text.append('\n');
    }

    /** Reads the numbers in place. Splitting the line would take most of the time of a merge. */
    static HistoryCounts parse(String line) {
        int first = line.indexOf(' ');
        int end = endOfField(line, first + 1);
        HistoryCounts counts =
                new HistoryCounts(Integer.parseInt(line, 0, first, 10), Integer.parseInt(line, first + 1, end, 10));
        for (int place = 0; end < line.length(); place++) {
            int start = end + 1;
            end = endOfField(line, start);
            counts.values[place] = Long.parseLong(line, start, end, 10);
        }
        return counts;
    }

    private static int endOfField(String line, int start) {
        int space = line.indexOf(' ', start);
        return space < 0 ? line.length() : space;
    }
}
