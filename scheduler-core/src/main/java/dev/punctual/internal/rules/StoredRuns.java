package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task's recent runs as text: {@code run} lines, oldest first.
 *
 * <p>One more run would shift all those lines, and PostgreSQL logs a row up to its last changed byte. So a few successes
 * in quick succession go in front as additions, newest first, and the lines stay as they were. The first release reads
 * only the lines.
 */
final class StoredRuns {

    private static final String KEYWORD = "run";
    private static final String LINE_START = "\n" + KEYWORD + " ";
    private static final int MOST_IN_FRONT = 9;
    private static final Duration LONGEST_IN_FRONT = Duration.ofMinutes(10);

    private StoredRuns() {}

    /**
     * Adds the runs that go in front to the writer's latest line, and returns the lines for the others.
     *
     * @param previous the text that is being replaced, or empty
     */
    static String write(Deque<Run> runs, Instant now, String previous, Writer out) {
        int last = previous.lastIndexOf(LINE_START);
        if (last >= 0) {
            int end = previous.indexOf('\n', last + 1);
            List<Run> newer =
                    quickSuccessesSince(read(new Reader(previous.substring(last + 1, end)).line(KEYWORD)), runs, now);
            if (newer != null) {
                newer.forEach(run -> write(run, out.addition(KEYWORD)));
                return previous.substring(previous.indexOf(LINE_START) + 1, end);
            }
        }
        Writer lines = new Writer();
        runs.forEach(run -> write(run, lines.line(KEYWORD)));
        return lines.toString();
    }

    /** Takes a reader that is before the lines, and the additions that were in front of them. */
    static List<Run> read(Reader in, List<Reader> additions) {
        List<Run> runs = in.any(KEYWORD, StoredRuns::read);
        int lines = runs.size();
        for (Reader addition : additions) {
            if (addition.text().equals(KEYWORD)) {
                runs.add(lines, read(addition));
            }
        }
        return runs.subList(Math.max(0, runs.size() - TaskRecord.RUNS_KEPT), runs.size());
    }

    /** Returns the runs after the given one, newest first, or null if the lines are to be written anew. */
    private static @Nullable List<Run> quickSuccessesSince(Run stored, Deque<Run> runs, Instant now) {
        List<Run> newer = new ArrayList<>();
        boolean recent = stored.start().isAfter(now.minus(LONGEST_IN_FRONT));
        for (Iterator<Run> newestFirst = runs.descendingIterator(); newestFirst.hasNext(); ) {
            Run run = newestFirst.next();
            if (run.equals(stored)) {
                // Of two runs that look alike, either may be the last of the lines.
                return Collections.frequency(runs, stored) == 1 ? newer : null;
            }
            if (!recent || run.outcome() != Outcome.SUCCESS || newer.size() == MOST_IN_FRONT) {
                break;
            }
            newer.add(run);
        }
        return null;
    }

    private static void write(Run run, Writer out) {
        out.add(run.due(), Duration.between(run.due(), run.start()), run.duration(), run.outcome())
                .add(run.attempts(), run.manual(), run.replica());
    }

    private static Run read(Reader in) {
        Instant due = in.instant();
        return new Run(
                due,
                due.plus(in.duration()),
                in.duration(),
                in.constant(Outcome.class),
                in.smallNumber(),
                in.flag(),
                in.orNone(Reader::text));
    }
}
