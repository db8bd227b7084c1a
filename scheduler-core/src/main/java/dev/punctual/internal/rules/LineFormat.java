package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The syntax of a stored task: lines of a keyword and its fields, with one space between. Text is URL-encoded, times and
 * durations are nanoseconds, constants are in lower case, and {@code ~} stands for none.
 *
 * <p>A line can carry <i>additions</i> after its fields, each a {@code |}, a keyword and fields of its own. A reader skips
 * the fields that it does not know, so a format can grow by additions and still be read by earlier releases.
 */
final class LineFormat {

    private static final String NONE = "~";
    private static final String BEFORE_ADDITION = " |";

    private LineFormat() {}

    /** Builds a text. */
    static final class Writer {

        private final StringBuilder text = new StringBuilder();

        Writer line(String keyword, @Nullable Object... fields) {
            text.append(text.isEmpty() ? "" : "\n").append(keyword);
            return add(fields);
        }

        Writer addition(String keyword, @Nullable Object... fields) {
            text.append(BEFORE_ADDITION).append(keyword);
            return add(fields);
        }

        /** Adds to the latest line or addition. */
        Writer add(@Nullable Object... fields) {
            for (Object field : fields) {
                text.append(' ').append(encode(field));
            }
            return this;
        }

        private static Object encode(@Nullable Object field) {
            if (field instanceof String words) {
                return URLEncoder.encode(words, StandardCharsets.UTF_8);
            }
            if (field instanceof Enum<?> constant) {
                return constant.name().toLowerCase(Locale.ROOT);
            }
            if (field instanceof Instant instant) {
                return Nanos.sinceEpoch(instant);
            }
            if (field instanceof Duration duration) {
                return Nanos.of(duration);
            }
            return field == null ? NONE : field;
        }

        @Override
        public String toString() {
            return text.toString();
        }
    }

    /** Takes a text apart, in the order in which it was built. Whatever does not fit throws a runtime exception. */
    static final class Reader {

        private final String[] lines;
        private int nextLine;
        private String[] fields = {};
        private int nextField;
        private List<String> additions = List.of();

        Reader(String text) {
            lines = text.split("\n");
        }

        <T> T one(String keyword, Function<Reader, T> parser) {
            return parser.apply(line(keyword));
        }

        <T> @Nullable T optional(String keyword, Function<Reader, T> parser) {
            return isNext(keyword) ? one(keyword, parser) : null;
        }

        <T> List<T> any(String keyword, Function<Reader, T> parser) {
            List<T> values = new ArrayList<>();
            while (isNext(keyword)) {
                values.add(one(keyword, parser));
            }
            return values;
        }

        Reader line(String keyword) {
            if (!isNext(keyword)) {
                throw new IllegalArgumentException("Line " + (nextLine + 1) + " should begin with " + keyword);
            }
            String line = lines[nextLine++];
            List<String> parts = new ArrayList<>();
            int from = 0;
            for (int end = line.indexOf(BEFORE_ADDITION); end >= 0; end = line.indexOf(BEFORE_ADDITION, from)) {
                parts.add(line.substring(from, end));
                from = end + BEFORE_ADDITION.length();
            }
            parts.add(line.substring(from));
            additions = parts.subList(1, parts.size());
            fields = parts.get(0).split(" ", -1);
            nextField = 1;
            return this;
        }

        /** Returns a reader for each addition to the latest line, at its keyword. */
        List<Reader> additions() {
            return additions.stream().map(Reader::ofAddition).toList();
        }

        private static Reader ofAddition(String addition) {
            Reader reader = new Reader("");
            reader.fields = addition.split(" ", -1);
            return reader;
        }

        /** Returns what the latest line's first addition with this keyword holds, if it has one. */
        <T> @Nullable T addition(String keyword, Function<Reader, T> parser) {
            for (String addition : additions) {
                if (addition.startsWith(keyword + " ")) {
                    Reader reader = ofAddition(addition);
                    reader.nextField = 1;
                    return parser.apply(reader);
                }
            }
            return null;
        }

        boolean hasField() {
            return nextField < fields.length;
        }

        void end() {
            if (nextLine < lines.length) {
                throw new IllegalArgumentException("Line " + (nextLine + 1) + " is not known");
            }
        }

        private boolean isNext(String keyword) {
            return nextLine < lines.length
                    && lines[nextLine].startsWith(keyword)
                    && lines[nextLine].startsWith(" ", keyword.length());
        }

        <T> @Nullable T orNone(Function<Reader, T> parser) {
            if (fields[nextField].equals(NONE)) {
                nextField++;
                return null;
            }
            return parser.apply(this);
        }

        List<String> remainingTexts() {
            List<String> texts = new ArrayList<>();
            while (hasField()) {
                texts.add(text());
            }
            return List.copyOf(texts);
        }

        String text() {
            return URLDecoder.decode(fields[nextField++], StandardCharsets.UTF_8);
        }

        long number() {
            return Long.parseLong(fields[nextField++]);
        }

        int smallNumber() {
            return Math.toIntExact(number());
        }

        boolean flag() {
            return Boolean.parseBoolean(fields[nextField++]);
        }

        Instant instant() {
            return Nanos.toInstant(number());
        }

        Duration duration() {
            return Duration.ofNanos(number());
        }

        <E extends Enum<E>> E constant(Class<E> type) {
            return Enum.valueOf(type, fields[nextField++].toUpperCase(Locale.ROOT));
        }
    }
}
