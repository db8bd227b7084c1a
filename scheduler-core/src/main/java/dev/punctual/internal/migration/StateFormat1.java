package dev.punctual.internal.migration;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A task's state in format 1, rewritten as the state and the log of format 2.
 *
 * <p>Format 1 is lines of a keyword and fields. A line can carry additions, each a {@code |}, a keyword and fields. Its
 * times are nanoseconds since the epoch, where those of a state in format 2 count from the state's own.
 *
 * @param attachment what the driver had stored: the method of a key in a state directory, or the extras of a row
 */
public record StateFormat1(
        String state, String log, @Nullable String attachment) {

    private static final String NONE = "~";
    private static final int RUNS_KEPT = 20;

    public static boolean holds(String text) {
        return text.startsWith("format 1\n");
    }

    /** Rewrites a text. A damaged one throws a runtime exception. */
    public static StateFormat1 upgrade(String text) {
        Lines old = new Lines(text);
        List<String> attachment = old.optional("|attachment");
        return new StateFormat1(
                stateOf(old),
                logOf(old),
                attachment == null ? null : URLDecoder.decode(attachment.get(0), StandardCharsets.UTF_8));
    }

    private static String stateOf(Lines old) {
        StringJoiner out = new StringJoiner("\n");
        out.add("state 2 " + old.now);
        List<String> declared = old.one("declared");
        List<String> schedule = declared.subList(1, declared.size());
        out.add(line("schedule", withDst(schedule, declared.get(0))));
        String settings = settingsOf(old.one("settings"), declared.get(0));
        if (!settings.isEmpty()) {
            out.add("settings " + settings);
        }
        List<String> rescheduled = old.optional("rescheduled");
        if (rescheduled != null) {
            out.add(line("rescheduled", withDst(rescheduled, declared.get(0))));
        }
        List<String> course = old.one("course");
        out.add(line("next", old.time(course.get(0)), since(old, rescheduled == null ? schedule : rescheduled)));
        if (!course.get(2).equals("0")) {
            out.add(line("waiting", course.get(2), old.time(course.get(1))));
        }
        old.all("|only-fire").forEach(fire -> out.add(line("only-fire", old.time(fire.get(0)))));
        if (course.get(4).equals("true")) {
            out.add("held");
        }
        addCounts(old, out);
        addRuns(old, out);
        return out.toString();
    }

    private static List<String> withDst(List<String> schedule, String dst) {
        return schedule.get(0).equals("cron") ? List.of("cron", schedule.get(1), schedule.get(2), dst) : schedule;
    }

    private static String settingsOf(List<String> old, String dst) {
        List<String> names = List.of("enabled", "misfire", "grace", "catchUpLimit", "dst", "jitter", "onCrash");
        List<String> defaults = List.of("true", NONE, "1000000000", NONE, "once", NONE, "rerun");
        List<String> values = new ArrayList<>(old);
        values.add(names.indexOf("dst"), dst);
        return IntStream.range(0, names.size())
                .filter(index -> !values.get(index).equals(defaults.get(index)))
                .mapToObj(index -> names.get(index) + "+" + values.get(index))
                .collect(Collectors.joining("+"));
    }

    /** Format 1 does not say since when its schedule has held, but its actions and a fixed rate's count give a bound. */
    private static String since(Lines old, List<String> schedule) {
        LongStream changes = old.all("|action").stream()
                .filter(action ->
                        action.get(2).startsWith("res") && !action.get(2).equals("resume"))
                .mapToLong(action -> Long.parseLong(action.get(1)));
        long next = Long.parseLong(old.one("course").get(0));
        if (schedule.get(0).equals("fixed-rate") && next != Long.MAX_VALUE) {
            long period = Long.parseLong(schedule.get(1));
            changes = LongStream.concat(
                    changes, LongStream.of(next - Math.min(old.number("fires", 0), next / period) * period));
        }
        OptionalLong latest = changes.max();
        return latest.isPresent() ? old.time(Long.toString(latest.getAsLong())) : NONE;
    }

    private static void addCounts(Lines old, StringJoiner out) {
        List<String> fires = old.one("fires");
        long missed = old.one("missed").stream().mapToLong(Long::parseLong).sum();
        // Of a name with several tasks one was stored, and the fires that waited for the others count as skipped.
        long skipped = old.number("fires", 0) - old.number("fires", 1) - missed - old.number("fires", 3);
        out.add(line("fires", fires.get(0), fires.get(1), Long.toString(skipped), fires.get(3), flag(fires.get(4))));
        if (missed > 0) {
            out.add(line("missed", old.one("missed")));
        }
        List<List<String>> stretches = old.all("miss");
        if (!stretches.isEmpty() && old.one("misses").get(0).equals(fires.get(1))) {
            List<String> latest = new ArrayList<>(stretches.get(stretches.size() - 1));
            latest.set(0, old.time(latest.get(0)));
            latest.set(1, old.time(latest.get(1)));
            out.add(line("stretch", latest));
        }
        List<String> past = old.one("past");
        List<String> silence = Objects.requireNonNullElse(old.optional("|silence"), List.of("0", "0", "false"));
        out.add(line("apart", past.get(0), past.get(1), silence.get(0)));
        addSuccess(old, out);
        addSetbacks(old, out);
        out.add(line(
                "silence",
                Long.toString(old.now - old.number("past", 2)),
                past.get(3),
                silence.get(1),
                flag(silence.get(2))));
        if (old.one("state").get(0).equals("true")) {
            List<String> pause = Objects.requireNonNullElse(old.optional("|pause"), List.of(NONE, NONE, NONE, NONE));
            out.add(line(
                    "pause", pause.get(0), old.time(pause.get(1)), pause.get(2), old.time(pause.get(3)), "skip", NONE));
        }
        old.all("|shared").forEach(shared -> out.add("shared"));
    }

    private static void addSuccess(Lines old, StringJoiner out) {
        List<List<String>> runs = runsOf(old);
        List<String> success = null;
        for (List<String> run : runs) {
            if (run.get(3).equals("success")) {
                long due = Math.max(Long.parseLong(run.get(0)), success == null ? 0 : Long.parseLong(success.get(0)));
                long end = run.subList(0, 3).stream().mapToLong(Long::parseLong).sum();
                success = List.of(Long.toString(due), Long.toString(end));
            }
        }
        success = old.all("|success").isEmpty() ? success : old.one("|success");
        if (success != null) {
            out.add(line("success", old.time(success.get(0)), old.time(success.get(1))));
        }
        if (!runs.isEmpty() && !runs.get(runs.size() - 1).get(3).equals("success")) {
            out.add("failing");
        }
    }

    /** A failure that is older than the runs that were kept has left its error. */
    private static void addSetbacks(Lines old, StringJoiner out) {
        long missed = old.all("miss").stream()
                .mapToLong(stretch -> Long.parseLong(stretch.get(1)))
                .max()
                .orElse(0);
        List<List<String>> runs = runsOf(old);
        long oldest = runs.size() < RUNS_KEPT ? 0 : Long.parseLong(runs.get(0).get(0));
        long failed = LongStream.concat(
                        runs.stream()
                                .filter(run -> !run.get(3).equals("success"))
                                .mapToLong(run -> run.subList(0, 3).stream()
                                        .mapToLong(Long::parseLong)
                                        .sum()),
                        old.all("error").stream()
                                .mapToLong(error -> Long.parseLong(error.get(0)))
                                .filter(time -> time < oldest))
                .max()
                .orElse(0);
        if (missed != 0 || failed != 0) {
            out.add("setbacks " + missed + (failed == 0 ? "" : " " + failed));
        }
    }

    private static void addRuns(Lines old, StringJoiner out) {
        List<String> fate = Objects.requireNonNullElse(old.optional("|open"), List.of("0", NONE));
        old.all("open").forEach(run -> out.add(line("open", old.one("course").get(3), openRun(old, run, fate))));
        old.all("|detached").forEach(run -> out.add(line("detached", openRun(old, run, run.subList(6, 8)))));
        List<String> replays = Objects.requireNonNullElse(old.optional("|replays"), List.of());
        String runWanted = old.one("state").get(1);
        if (runWanted.equals("true") || !replays.isEmpty()) {
            List<String> asked = old.optional("|asked");
            List<String> fields =
                    new ArrayList<>(List.of(asked == null ? "0" : old.time(asked.get(0)), flag(runWanted)));
            replays.forEach(fire -> fields.add(old.time(fire)));
            out.add(line("asked", fields));
        }
    }

    private static String openRun(Lines old, List<String> run, List<String> fate) {
        return line(
                old.time(run.get(0)),
                flag(run.get(3)),
                old.time(run.get(1)),
                run.get(2),
                run.get(4),
                old.time(run.get(5)),
                fate.get(0),
                fate.get(1));
    }

    private static String logOf(Lines old) {
        StringJoiner out = new StringJoiner("\n");
        for (List<String> run : runsOf(old)) {
            out.add(line(line("run", run.subList(0, 5)), flag(run.get(5)), run.get(6)));
        }
        old.all("miss").forEach(stretch -> out.add(line("miss", stretch)));
        old.all("|action").forEach(action -> out.add(line("action", action)));
        for (List<String> error : old.all("error")) {
            List<String> fields = new ArrayList<>(error);
            fields.add(Integer.toString(old.all("|cause").size()));
            old.all("|cause").forEach(fields::addAll);
            old.all("|stack").forEach(fields::addAll);
            out.add(line("error", fields));
        }
        return out.toString();
    }

    /** The latest runs can be additions, newest first. */
    private static List<List<String>> runsOf(Lines old) {
        List<List<String>> runs = new ArrayList<>(old.all("run"));
        int lines = runs.size();
        old.all("|run").forEach(run -> runs.add(lines, run));
        return runs.subList(Math.max(0, runs.size() - RUNS_KEPT), runs.size());
    }

    private static String flag(String word) {
        return word.equals("true") ? "1" : "0";
    }

    private static String line(String keyword, String... fields) {
        return line(keyword, List.of(fields));
    }

    private static String line(String keyword, List<String> fields) {
        return keyword + " " + String.join(" ", fields);
    }

    /** The fields of the lines and additions of a text, by keyword. An addition's keyword keeps its bar. */
    private static final class Lines {

        final long now;
        private final Map<String, List<List<String>>> byKeyword = new HashMap<>();

        Lines(String text) {
            for (String part : text.replace(" |", "\n|").split("\n", -1)) {
                List<String> fields = List.of(part.split(" ", -1));
                byKeyword
                        .computeIfAbsent(fields.get(0), keyword -> new ArrayList<>())
                        .add(fields.subList(1, fields.size()));
            }
            now = number("state", 2);
        }

        List<List<String>> all(String keyword) {
            return byKeyword.getOrDefault(keyword, List.of());
        }

        @Nullable
        List<String> optional(String keyword) {
            return all(keyword).isEmpty() ? null : all(keyword).get(0);
        }

        List<String> one(String keyword) {
            if (all(keyword).isEmpty()) {
                throw new IllegalArgumentException("A line that begins with " + keyword + " is missing");
            }
            return all(keyword).get(0);
        }

        long number(String keyword, int field) {
            return Long.parseLong(one(keyword).get(field));
        }

        String time(String field) {
            return field.equals(NONE) || Long.parseLong(field) == Long.MAX_VALUE
                    ? NONE
                    : Long.toString(Long.parseLong(field) - now);
        }
    }
}
