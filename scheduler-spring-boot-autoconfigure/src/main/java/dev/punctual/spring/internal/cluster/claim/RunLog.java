package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Covered;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * The past of a cluster task, as numbered lines. The latest are in the task's row, so they are stored with its state and
 * a kill loses none. Once there are a few, they move to the log's table as one part, and every so often the parts are
 * folded into the history. A part stays for as long as one of its runs is to be kept. Lines never change, so a fold is safe to cut off and to repeat.
 *
 * <p>A line is a letter and numbers in base 36, or a {@code =} and a line of the {@link LogCodec}.
 */
final class RunLog {

    /** What the lines add up to. */
    record Contents(TaskLog log, TaskHistory history) {}

    /** A longer tail moves to the table at the row's next write. */
    static final int LONGEST_TAIL = 200;

    /** How many scheduled successes are kept, and as many other runs. */
    static final int MOST_RUNS = 1_000;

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
                        .append(
                                ended.note() == null
                                        ? ""
                                        : " " + URLEncoder.encode(ended.note(), StandardCharsets.UTF_8))
                        .append('\n');
                index++;
            } else {
                addLines(entry, lines);
            }
        }
        return lines.toString();
    }

    static LogPart partOf(long id, long linesBefore, String lines, long time) {
        int successes = 0;
        int others = 0;
        for (String line : lines.split("\n", -1)) {
            Run run = line.startsWith("e") ? runIn(line) : null;
            successes += line.startsWith("r") || (run != null && run.isRoutine()) ? 1 : 0;
            others += run != null && !run.isRoutine() ? 1 : 0;
        }
        return new LogPart(id, linesBefore + count(lines), false, lines, successes, others, time);
    }

    /** Folds a log, if the part that has just been added makes it time to. */
    static void foldAfter(LogPart added, ClusterStore store, long retention) {
        long id = added.id();
        if (added.lastLine() / LINES_BETWEEN_FOLDS > (added.lastLine() - count(added.text())) / LINES_BETWEEN_FOLDS) {
            List<LogPart> parts = store.log(id, Covered.ALL_BUT_TEXT);
            long last = parts.stream().mapToLong(LogPart::lastLine).max().orElse(0);
            Contents past = read(parts, last, "");
            store.fold(
                    LogPart.folded(id, last, folded(LogCodec.write(past.log()), past.history())),
                    spent(parts, Nanos.minus(added.time(), retention)));
        }
    }

    /** Returns the last lines of the parts that have no run left to keep. */
    private static List<Long> spent(List<LogPart> parts, long oldest) {
        List<Long> spent = new ArrayList<>();
        long laterSuccesses = 0;
        long laterOthers = 0;
        for (int index = parts.size() - 1; index >= 0; index--) {
            LogPart part = parts.get(index);
            boolean isWithinLimits = (part.successes() > 0 && laterSuccesses < MOST_RUNS)
                    || (part.others() > 0 && laterOthers < MOST_RUNS);
            if (!part.folded() && (!isWithinLimits || part.time() < oldest)) {
                spent.add(part.lastLine());
            }
            laterSuccesses += part.successes();
            laterOthers += part.others();
        }
        return spent;
    }

    /** Returns the runs that are kept of a whole log and have ended since a time, oldest first. */
    static List<Run> runs(List<LogPart> parts, long linesBeforeTail, String tail, Instant since) {
        List<Run> runs = new ArrayList<>();
        forEachLine(
                parts,
                0,
                linesBeforeTail,
                tail,
                line -> Optional.ofNullable(runIn(line)).ifPresent(runs::add));
        // The runs of an earlier release are in a fold alone.
        Set<Run> inLines = new HashSet<>(runs);
        List<LogPart> folds = parts.stream().filter(LogPart::folded).toList();
        runs.addAll(
                0,
                read(folds, 0, "").log().allRuns().stream()
                        .filter(run -> !inLines.contains(run))
                        .toList());

        Deque<Run> kept = new ArrayDeque<>();
        int successes = 0;
        int others = 0;
        for (int index = runs.size() - 1; index >= 0; index--) {
            Run run = runs.get(index);
            int later = run.isRoutine() ? successes++ : others++;
            if (later < MOST_RUNS && !run.end().isBefore(since)) {
                kept.addFirst(run);
            }
        }
        return List.copyOf(kept);
    }

    static String folded(String log, TaskHistory history) {
        return (log.isEmpty() ? "" : log + "\n") + history.toText();
    }

    /** Adds up the parts, in order, and then the tail that follows so many lines. Damaged lines are left out. */
    static Contents read(List<LogPart> parts, long linesBeforeTail, String tail) {
        Contents past = new Contents(new TaskLog(), new TaskHistory());
        long read = 0;
        for (LogPart part : parts) {
            if (part.folded()) {
                int history = part.text().startsWith(HISTORY) ? 0 : part.text().indexOf("\n" + HISTORY) + 1;
                past = new Contents(
                        LogCodec.read(part.text().substring(0, history), new TaskLog()),
                        TaskHistory.parseIntact(part.text().substring(history)));
                read = part.lastLine();
            }
        }
        Contents sum = past;
        forEachLine(parts, read, linesBeforeTail, tail, line -> add(line, sum));
        return sum;
    }

    /** Gives each line after so many once. The parts may have been read later than the tail, and so have lines of it. */
    private static void forEachLine(
            List<LogPart> parts, long known, long linesBeforeTail, String tail, Consumer<String> reader) {
        long read = known;
        for (LogPart part : parts) {
            if (!part.folded() && part.lastLine() > read) {
                forEachLine(part.text(), read - (part.lastLine() - count(part.text())), reader);
                read = part.lastLine();
            }
        }
        forEachLine(tail, read - linesBeforeTail, reader);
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
        } else if (entry instanceof LogEntry.Started started && started.manual()) {
            add(lines, 'a', started.time()).append('\n');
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

    private static void forEachLine(String lines, long known, Consumer<String> reader) {
        lines.lines().skip(Math.max(0, known)).forEach(line -> {
            try {
                reader.accept(line);
            } catch (RuntimeException damaged) {
                // The task does not depend on its past, and the other lines stand by themselves.
            }
        });
    }

    /** Returns the run that a line tells of, or null if it tells of none or is damaged. */
    private static @Nullable Run runIn(String line) {
        try {
            if (line.startsWith("r")) {
                return plainRunOf(line.split(" ", -1)).run();
            }
            return line.startsWith("e") ? LogCodec.runIn(line.substring(line.indexOf('=') + 1)) : null;
        } catch (RuntimeException damaged) {
            return null;
        }
    }

    private static LogEntry.Ended plainRunOf(String[] fields) {
        long due = Long.parseLong(fields[1], RADIX);
        long start = due + Long.parseLong(fields[2], RADIX);
        long duration = Long.parseLong(fields[3], RADIX);
        String replica = URLDecoder.decode(fields[4], StandardCharsets.UTF_8);
        String note = fields.length > 5 ? URLDecoder.decode(fields[5], StandardCharsets.UTF_8) : null;
        return new LogEntry.Ended(
                start + duration, due, start, duration, Outcome.SUCCESS, 1, false, replica, null, note, null);
    }

    private static void add(String line, Contents past) {
        int equals = line.indexOf('=');
        String[] fields = (equals < 0 ? line : line.substring(0, equals)).split(" ", -1);
        IntToLongFunction number = field -> Long.parseLong(fields[field], RADIX);
        if (equals >= 0) {
            LogCodec.read(line.substring(equals + 1), past.log());
        }
        switch (fields[0]) {
            case "r" -> {
                LogEntry.Ended ended = plainRunOf(fields);
                past.history()
                        .add(new LogEntry.Started(ended.start(), ended.due(), false, ended.start() - ended.due()));
                past.history().add(ended);
                past.log().add(ended);
            }
            case "s" ->
                past.history().add(new LogEntry.Started(number.applyAsLong(1), 0, false, number.applyAsLong(2)));
            case "a" ->
                past.history().add(new LogEntry.Started(number.applyAsLong(1), 0, true, LogEntry.Started.NO_FIRE));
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
                Run run = Objects.requireNonNull(runIn(line));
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
