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
 * The syntax of stored text: lines of a keyword and its fields, with one space between. Text is URL-encoded, durations
 * are nanoseconds, constants are in lower case, and {@code ~} stands for none. Times are nanoseconds from a base.
 */
final class LineFormat {

    private static final String NONE = "~";

    private LineFormat() {}

    /** Builds a text. */
    static final class Writer {

        private final StringBuilder text = new StringBuilder(160);
        private final long base;

        Writer(long base) {
            this.base = base;
        }

        Writer line(String keyword) {
            text.append(text.isEmpty() ? "" : "\n").append(keyword);
            return this;
        }

        Writer number(long number) {
            text.append(' ').append(number);
            return this;
        }

        /** Adds the last numbers of a line, without the zeros at their end. */
        Writer counts(long... counts) {
            int used = counts.length;
            while (used > 0 && counts[used - 1] == 0) {
                used--;
            }
            for (int index = 0; index < used; index++) {
                number(counts[index]);
            }
            return this;
        }

        Writer flag(boolean flag) {
            return number(flag ? 1 : 0);
        }

        /** Either end of {@code long} is no time. */
        Writer time(long time) {
            return time == Nanos.NEVER || time == Long.MIN_VALUE ? add(null) : number(Nanos.minus(time, base));
        }

        Writer add(@Nullable Object field) {
            if (field instanceof Instant instant) {
                return time(Nanos.sinceEpoch(instant));
            } else if (field instanceof Duration duration) {
                return number(Nanos.of(duration));
            } else if (field instanceof Enum<?> constant) {
                text.append(' ').append(constant.name().toLowerCase(Locale.ROOT));
            } else {
                text.append(' ')
                        .append(field == null ? NONE : URLEncoder.encode(field.toString(), StandardCharsets.UTF_8));
            }
            return this;
        }

        Writer all(List<String> texts) {
            texts.forEach(this::add);
            return this;
        }

        @Override
        public String toString() {
            return text.toString();
        }
    }

    /** Takes a text apart, in the order in which it was built. Whatever does not fit throws a runtime exception. */
    static final class Reader {

        long base;

        private final String text;
        private int at;
        private int endOfLine = -1;

        Reader(String text) {
            this.text = text;
        }

        /** Goes to the next line if it has this keyword, and says whether it has. */
        boolean enters(String keyword) {
            int start = endOfLine + 1;
            int end = start + keyword.length();
            if (!text.startsWith(keyword, start) || (end < text.length() && text.charAt(end) > ' ')) {
                return false;
            }
            at = end;
            endOfLine = text.indexOf('\n', end);
            endOfLine = endOfLine < 0 ? text.length() : endOfLine;
            return true;
        }

        Reader line(String keyword) {
            if (!enters(keyword)) {
                throw new IllegalArgumentException("A line that begins with " + keyword + " is missing");
            }
            return this;
        }

        boolean hasLine() {
            return endOfLine + 1 < text.length();
        }

        void end() {
            if (hasLine()) {
                throw new IllegalArgumentException("A line is not known, or out of order");
            }
        }

        boolean hasField() {
            return at < endOfLine;
        }

        <T> @Nullable T orNone(Function<Reader, T> parser) {
            return skipsNone() ? null : parser.apply(this);
        }

        List<String> remainingTexts() {
            List<String> texts = new ArrayList<>();
            while (hasField()) {
                texts.add(text());
            }
            return List.copyOf(texts);
        }

        String text() {
            int start = at + 1;
            return URLDecoder.decode(text.substring(start, passField()), StandardCharsets.UTF_8);
        }

        long number() {
            int start = at + 1;
            return Long.parseLong(text, start, passField(), 10);
        }

        /** Reads one of the {@linkplain Writer#counts counts}. */
        long count() {
            return hasField() ? number() : 0;
        }

        int smallNumber() {
            return Math.toIntExact(number());
        }

        boolean flag() {
            return number() != 0;
        }

        long time() {
            return timeOr(Nanos.NEVER);
        }

        long timeOr(long none) {
            return skipsNone() ? none : Nanos.plus(base, number());
        }

        Instant instant() {
            return Nanos.toInstant(time());
        }

        Duration duration() {
            return Duration.ofNanos(number());
        }

        <E> E constant(Class<E> type) {
            String name = text();
            for (E constant : type.getEnumConstants()) {
                if (name.equalsIgnoreCase(constant.toString())) {
                    return constant;
                }
            }
            throw new IllegalArgumentException(name + " is no " + type.getSimpleName());
        }

        private boolean skipsNone() {
            boolean isNone = hasField() && text.startsWith(NONE, at + 1);
            at += isNone ? 1 + NONE.length() : 0;
            return isNone;
        }

        private int passField() {
            if (!hasField()) {
                throw new IllegalArgumentException("A line lacks a field");
            }
            int end = text.indexOf(' ', at + 1);
            at = end < 0 || end > endOfLine ? endOfLine : end;
            return at;
        }
    }
}
