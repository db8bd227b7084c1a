package dev.punctual.internal.state;

import dev.punctual.internal.migration.StateFormat1;
import dev.punctual.internal.rules.TaskHistory;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * One task at one instant, and its bytes in the state directory. A file holds one record or several. The last whole one
 * gives the state, and the past is that of the last that is no addition, with the additions after it. Each ends with its
 * length and checksum, so that one is found from the end of the file.
 *
 * @param written in seconds since the epoch
 * @param method the keyed method, if the task is a key
 * @param wasLeftOut whether the application has run without the task since
 * @param isAddition whether the log and the history hold only what is new since the record before
 * @param history the text of a {@link TaskHistory}
 */
record StateRecord(
        String name,
        long written,
        @Nullable String method,
        boolean wasLeftOut,
        boolean isAddition,
        String state,
        String log,
        String history) {

    static final int FORMAT = 2;
    static final String HEADER = "punctual-state " + FORMAT + "\n";

    private static final Pattern ANY_HEADER = Pattern.compile("punctual-state (\\d{1,9})\n");
    private static final Pattern NAME = Pattern.compile("task (\\S+) ");
    private static final String LOG = "\nlog\n";
    private static final Pattern TRAILER = Pattern.compile("checksum (\\d{1,9}) \\p{XDigit}+\n");
    private static final int LONGEST_HEADER = 32;
    private static final int LONGEST_TRAILER = 40;

    /**
     * What a file holds.
     *
     * @param record all that counts, as one record
     * @param cutShort whether the start of a further record follows, which a killed process can leave
     * @param damaged whether a record that would have counted is damaged
     */
    record Found(StateRecord record, boolean cutShort, boolean damaged) {}

    byte[] toBytes() {
        byte[] body = (HEADER + "task " + URLEncoder.encode(name, StandardCharsets.UTF_8) + " " + written + " "
                        + (method == null ? "~" : URLEncoder.encode(method, StandardCharsets.UTF_8)) + " "
                        + (wasLeftOut ? 1 : 0) + " " + (isAddition ? 1 : 0) + "\n" + state + LOG
                        + (log.isEmpty() ? "" : log + "\n") + history)
                .getBytes(StandardCharsets.UTF_8);
        byte[] trailer = trailer(body, 0, body.length).getBytes(StandardCharsets.UTF_8);
        byte[] bytes = Arrays.copyOf(body, body.length + trailer.length);
        System.arraycopy(trailer, 0, bytes, body.length, trailer.length);
        return bytes;
    }

    StateRecord leftOut(long since) {
        return new StateRecord(name, since, method, true, isAddition, state, log, history);
    }

    /** Returns the names that a damaged file may still show, none of which can be trusted. */
    static Stream<String> namesIn(byte[] file) {
        // Only a name with no character to decode can be a key's.
        return NAME.matcher(text(file, 0, file.length)).results().map(match -> match.group(1));
    }

    /** Throws an {@link IllegalStateException} if the file begins with the header of a later format. */
    static void refuseNewerFormat(byte[] file, Path path) {
        Matcher header = ANY_HEADER.matcher(text(file, 0, Math.min(file.length, LONGEST_HEADER)));
        if (header.lookingAt() && Integer.parseInt(header.group(1)) > FORMAT) {
            throw new IllegalStateException(path + " is in state format " + header.group(1)
                    + ", and this release of Punctual reads up to format " + FORMAT
                    + ". Use the release that wrote it, or an empty state directory.");
        }
    }

    /** Reads a file. If it holds no whole record, this throws a runtime exception that says so. */
    static Found read(byte[] file) {
        Deque<StateRecord> records = new ArrayDeque<>();
        boolean cutShort = false;
        boolean damaged = false;
        int end = file.length;
        while (end > 0 && (records.isEmpty() || records.getFirst().isAddition())) {
            int start = startOfLine(file, end - 1);
            String line = end - start <= LONGEST_TRAILER ? text(file, start, end) : "";
            Matcher trailer = TRAILER.matcher(line);
            int length = trailer.matches() ? Integer.parseInt(trailer.group(1)) : -1;
            if (length >= 0 && length <= start && line.equals(trailer(file, start - length, length))) {
                records.addFirst(parse(text(file, start - length, start)));
                end = start - length;
            } else {
                cutShort |= records.isEmpty();
                damaged |= length >= 0 || !records.isEmpty();
                end = start;
            }
        }
        if (records.isEmpty()) {
            throw new IllegalArgumentException(damaged ? "Its checksum does not match" : "It holds no whole record");
        }
        return new Found(join(records), cutShort, damaged);
    }

    private static StateRecord join(Deque<StateRecord> records) {
        StateRecord last = records.getLast();
        if (!last.isAddition()) {
            return last;
        }
        StringJoiner log = new StringJoiner("\n");
        TaskHistory history = new TaskHistory();
        for (StateRecord record : records) {
            record.log().lines().forEach(log::add);
            history.addAll(TaskHistory.parseIntact(record.history()), Instant.ofEpochSecond(record.written()));
        }
        return new StateRecord(
                last.name,
                last.written,
                last.method,
                last.wasLeftOut,
                false,
                last.state,
                log.toString(),
                history.toText());
    }

    private static StateRecord parse(String body) {
        Matcher header = ANY_HEADER.matcher(body);
        if (!header.lookingAt() || !body.startsWith("task ", header.end())) {
            throw new IllegalArgumentException("It is no record of a task's state");
        }
        int state = body.indexOf('\n', header.end()) + 1;
        int history = body.indexOf("\nhistory ", state) + 1;
        String[] fields = body.substring(header.end(), state - 1).split(" ");
        String name = URLDecoder.decode(fields[1], StandardCharsets.UTF_8);
        long written = Long.parseLong(fields[2]);
        if (StateFormat1.holds(body.substring(state))) {
            StateFormat1 old = StateFormat1.upgrade(body.substring(state, history - 1));
            return new StateRecord(
                    name, written, old.attachment(), false, false, old.state(), old.log(), body.substring(history));
        }
        int log = body.indexOf(LOG, state);
        return new StateRecord(
                name,
                written,
                fields[3].equals("~") ? null : URLDecoder.decode(fields[3], StandardCharsets.UTF_8),
                fields[4].equals("1"),
                fields[5].equals("1"),
                body.substring(state, log),
                // Only the line break goes, since a space at the end stands before an empty text.
                body.substring(log + LOG.length(), Math.max(log + LOG.length(), history - 1)),
                body.substring(history));
    }

    private static String trailer(byte[] bytes, int from, int length) {
        CRC32 checksum = new CRC32();
        checksum.update(bytes, from, length);
        return "checksum " + length + " " + Long.toHexString(checksum.getValue()) + "\n";
    }

    /** Returns the place after the last line break before {@code end}, or zero. */
    private static int startOfLine(byte[] bytes, int end) {
        int start = end;
        while (start > 0 && bytes[start - 1] != '\n') {
            start--;
        }
        return start;
    }

    private static String text(byte[] bytes, int from, int to) {
        return new String(bytes, from, to - from, StandardCharsets.UTF_8);
    }
}
