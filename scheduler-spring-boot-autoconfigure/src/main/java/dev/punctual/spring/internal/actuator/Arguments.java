package dev.punctual.spring.internal.actuator;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/**
 * Reads the arguments of an operation. They arrive as text because Actuator, left to convert them, refuses a bad one
 * without saying which or why. Each method throws {@link IllegalArgumentException} with both.
 */
public final class Arguments {

    private static final Pattern BARE_NUMBER = Pattern.compile("[+-]?\\d+");
    private static final Instant LATEST = Instant.parse("2200-01-01T00:00:00Z");

    /** No number, duration, instant or zone is this long, so a longer text is neither parsed nor repeated. */
    private static final int LONGEST = 100;

    private Arguments() {}

    /** A JMX console has no way to leave an argument out, other than an empty field. */
    static @Nullable String given(@Nullable String argument) {
        return argument == null || argument.isEmpty() ? null : argument;
    }

    /** Reads an instant, or a duration that is counted from now. */
    static Instant instantOrFromNow(String name, String text, Instant now) {
        if (text.contains(":")) {
            return instant(name, text);
        }
        String expected = "an instant such as 2030-03-31T00:00:00Z or a duration from now such as 2h, up to 2200";
        try {
            Duration wait = duration(name, text);
            if (wait.compareTo(Duration.between(now, LATEST)) <= 0) {
                return now.plus(wait);
            }
        } catch (IllegalArgumentException unreadable) {
            throw refusal(name, text, expected);
        }
        throw refusal(name, text, expected);
    }

    public static int integer(String name, String text, int least, int most) {
        String expected = "a whole number from " + least + " to " + most;
        int value;
        try {
            value = Integer.parseInt(brief(name, text));
        } catch (NumberFormatException unreadable) {
            throw refusal(name, text, expected);
        }
        if (value < least || value > most) {
            throw refusal(name, text, expected);
        }
        return value;
    }

    /** Reads a duration above zero, written as in properties. */
    public static Duration duration(String name, String text) {
        String expected = "a duration above zero with its unit, such as 30s or PT30S";
        String brief = brief(name, text);
        Duration value;
        try {
            value = DurationStyle.detectAndParse(brief);
        } catch (IllegalArgumentException unreadable) {
            throw refusal(name, text, expected);
        }
        if (BARE_NUMBER.matcher(brief).matches() || value.isNegative() || value.isZero()) {
            throw refusal(name, text, expected);
        }
        return value;
    }

    public static Instant instant(String name, String text) {
        String expected = "an instant from 1970 to 2200, such as 2030-03-31T00:00:00Z";
        Instant value;
        try {
            value = Instant.parse(brief(name, text));
        } catch (DateTimeParseException unreadable) {
            throw refusal(name, text, expected);
        }
        if (value.isBefore(Instant.EPOCH) || value.isAfter(LATEST)) {
            throw refusal(name, text, expected);
        }
        return value;
    }

    static IllegalArgumentException refusal(String name, String text, String expected) {
        return new IllegalArgumentException(
                "'" + name + "' must be " + expected + ", but is '" + brief(name, text) + "'");
    }

    /** Returns the text without the spaces around it, or refuses it for its length. */
    static String brief(String name, String text) {
        if (text.length() > LONGEST) {
            throw new IllegalArgumentException(
                    "'" + name + "' has at most " + LONGEST + " characters, but this one has " + text.length());
        }
        return text.strip();
    }
}
