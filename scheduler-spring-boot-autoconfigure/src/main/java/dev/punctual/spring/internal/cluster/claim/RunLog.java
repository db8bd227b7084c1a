package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import org.springframework.util.StringUtils;

/**
 * The past of a cluster task, as numbered lines. The latest are in the task's row, so they are stored with its state and
 * a kill loses none. Once there are a few, they move to the log's table as one part, and every so often the parts are
 * folded into the history. Lines never change, so a fold is safe to cut off and to repeat.
 *
 * <p>A line is a letter and numbers in base 36, or a {@code =} and a line of the {@link LogCodec}.
 */
final class RunLog {

    /** What the lines add up to. */
    record Past(TaskLog log, TaskHistory history) {}

    /** A longer tail moves to the table at the row's next write. */
    static final int LONGEST_TAIL = 200;

    private static final int LINES_BETWEEN_FOLDS = 128;
    private static final int RADIX = 36;
    private static final String HISTORY = "history ";

    private RunLog() {}

    /** Returns the lines of some entries. The start and the success of a fire, which most are, take one. */
    static String linesOf(List<LogEntry> entries) {
        StringBuilder lines = new StringBuilder();
        for (int index = 0; index < entries.size(); index++) {
            LogEntry entry = entries.get(index);
            LogEntry following = index + 1 < entries.size() ? entries.get(index + 1) : null;
            if (entry instanceof LogEntry.Started started
                    && following instanceof LogEntry.Ended ended
                    && isPlain(started, ended)) {
                add(lines, 'r', started.due(), started.lateness(), ended.duration())
                        .append(' ')
                        .append(URLEncoder.encode(String.valueOf(ended.replica()), StandardCharsets.UTF_8))
                        .append('\n');
                index++;
            } else {
                addLines(entry, lines);
            }
        }
        return lines.toString();
    }

    static LogPart partOf(long id, long linesBefore, String lines) {
        return new LogPart(id, linesBefore + count(lines), false, lines);
    }

    /** Folds a log, if the part that has just been added makes it time to. */
    static void foldAfter(LogPart added, ClusterStore store) {
        long id = added.id();
        if (added.lastLine() / LINES_BETWEEN_FOLDS > (added.lastLine() - count(added.text())) / LINES_BETWEEN_FOLDS) {
            List<LogPart> parts = store.log(id);
            long last = parts.stream().mapToLong(LogPart::lastLine).max().orElse(0);
            Past past = read(parts, last, "");
            store.fold(new LogPart(id, last, true, folded(LogCodec.write(past.log()), past.history())));
        }
    }

    static String folded(String log, TaskHistory history) {
        return (log.isEmpty() ? "" : log + "\n") + history.toText();
    }

    /** Adds up the parts, in order, and then the tail that follows so many lines. Damaged lines are left out. */
    static Past read(List<LogPart> parts, long linesBeforeTail, String tail) {
        Past past = new Past(new TaskLog(), new TaskHistory());
        long read = 0;
        for (LogPart part : parts) {
            if (part.folded()) {
                int history = part.text().startsWith(HISTORY) ? 0 : part.text().indexOf("\n" + HISTORY) + 1;
                past = new Past(
                        LogCodec.read(part.text().substring(0, history), new TaskLog()),
                        TaskHistory.parseIntact(part.text().substring(history)));
                read = part.lastLine();
            }
        }
        for (LogPart part : parts) {
            if (part.lastLine() > read) {
                addAll(part.text(), read - (part.lastLine() - count(part.text())), past);
                read = part.lastLine();
            }
        }
        addAll(tail, read - linesBeforeTail, past);
        return past;
    }

    static String reversed(String lines) {
        StringBuilder reversed = new StringBuilder(lines.length());
        for (int end = lines.length(); end > 0; ) {
            int start = lines.lastIndexOf('\n', end - 2) + 1;
            reversed.append(lines, start, end);
            end = start;
        }
        return reversed.toString();
    }

    static long count(String lines) {
        return StringUtils.countOccurrencesOf(lines, "\n");
    }

    private static boolean isPlain(LogEntry.Started started, LogEntry.Ended ended) {
        return started.isFire()
                && ended.outcome() == Outcome.SUCCESS
                && ended.attempts() == 1
                && ended.due() == started.due()
                && ended.start() == started.due() + started.lateness();
    }

    private static void addLines(LogEntry entry, StringBuilder lines) {
        if (entry instanceof LogEntry.Started started && started.isFire()) {
            add(lines, 's', started.time(), started.lateness()).append('\n');
        } else if (entry instanceof LogEntry.Skipped skipped) {
            add(lines, 'k', skipped.time(), skipped.count(), skipped.first(), skipped.last())
                    .append('\n');
        } else if (entry instanceof LogEntry.Missed missed) {
            add(lines, 'm', missed.time(), missed.count(), missed.first(), missed.last());
        } else if (entry instanceof LogEntry.Ended ended) {
            add(lines, 'e', ended.time());
        }
        String kept = LogCodec.write(List.of(entry));
        if (!kept.isEmpty()) {
            lines.append('=').append(kept).append('\n');
        }
    }

    private static StringBuilder add(StringBuilder lines, char kind, long... numbers) {
        lines.append(kind);
        for (long number : numbers) {
            lines.append(' ').append(Long.toString(number, RADIX));
        }
        return lines;
    }

    private static void addAll(String lines, long known, Past past) {
        lines.lines().skip(Math.max(0, known)).forEach(line -> {
            try {
                add(line, past);
            } catch (RuntimeException damaged) {
                // The task does not depend on its past, and the other lines stand by themselves.
            }
        });
    }

    private static void add(String line, Past past) {
        int equals = line.indexOf('=');
        String[] fields = (equals < 0 ? line : line.substring(0, equals)).split(" ");
        IntToLongFunction number = field -> Long.parseLong(fields[field], RADIX);
        if (equals >= 0) {
            LogCodec.read(line.substring(equals + 1), past.log());
        }
        switch (fields[0]) {
            case "r" -> {
                long due = number.applyAsLong(1);
                long start = due + number.applyAsLong(2);
                long duration = number.applyAsLong(3);
                LogEntry.Ended ended = new LogEntry.Ended(
                        start + duration,
                        due,
                        start,
                        duration,
                        Outcome.SUCCESS,
                        1,
                        false,
                        URLDecoder.decode(fields[4], StandardCharsets.UTF_8),
                        null);
                past.history().add(new LogEntry.Started(start, due, false, start - due));
                past.history().add(ended);
                past.log().add(ended);
            }
            case "s" ->
                past.history().add(new LogEntry.Started(number.applyAsLong(1), 0, false, number.applyAsLong(2)));
            case "k" ->
                past.history()
                        .add(new LogEntry.Skipped(
                                number.applyAsLong(1),
                                number.applyAsLong(2),
                                number.applyAsLong(3),
                                number.applyAsLong(4)));
            case "m" ->
                past.history()
                        .add(new LogEntry.Missed(
                                number.applyAsLong(1),
                                number.applyAsLong(2),
                                number.applyAsLong(3),
                                number.applyAsLong(4),
                                Objects.requireNonNull(past.log().latestStretch()),
                                false));
            case "e" -> {
                Run run = LogCodec.read(line.substring(equals + 1), new TaskLog())
                        .runs()
                        .get(0);
                past.history()
                        .add(new LogEntry.Ended(
                                number.applyAsLong(1),
                                0,
                                0,
                                Nanos.of(run.duration()),
                                run.outcome(),
                                1,
                                false,
                                null,
                                null));
            }
            default -> {}
        }
    }
}
