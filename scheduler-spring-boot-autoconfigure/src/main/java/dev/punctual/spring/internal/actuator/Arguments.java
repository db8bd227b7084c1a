package dev.punctual.spring.internal.actuator;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.regex.Pattern;
import org.springframework.boot.convert.DurationStyle;

/**
 * Reads the arguments of an operation. They arrive as text because Actuator, left to convert them, refuses a bad one
 * without saying which or why. Each method throws {@link IllegalArgumentException} with both.
 */
public final class Arguments {

    private static final Pattern BARE_NUMBER = Pattern.compile("[+-]?\\d+");
    private static final Instant LATEST = Instant.parse("2200-01-01T00:00:00Z");

    private Arguments() {}

    public static int integer(String name, String text, int least, int most) {
        String expected = "a whole number from " + least + " to " + most;
        int value;
        try {
            value = Integer.parseInt(text);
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
        Duration value;
        try {
            value = DurationStyle.detectAndParse(text);
        } catch (IllegalArgumentException unreadable) {
            throw refusal(name, text, expected);
        }
        if (BARE_NUMBER.matcher(text).matches() || value.isNegative() || value.isZero()) {
            throw refusal(name, text, expected);
        }
        return value;
    }

    public static Instant instant(String name, String text) {
        String expected = "an instant from 1970 to 2200, such as 2030-03-31T00:00:00Z";
        Instant value;
        try {
            value = Instant.parse(text);
        } catch (DateTimeParseException unreadable) {
            throw refusal(name, text, expected);
        }
        if (value.isBefore(Instant.EPOCH) || value.isAfter(LATEST)) {
            throw refusal(name, text, expected);
        }
        return value;
    }

    static IllegalArgumentException refusal(String name, String text, String expected) {
        return new IllegalArgumentException("'" + name + "' must be " + expected + ", but is '" + text + "'");
    }
}
