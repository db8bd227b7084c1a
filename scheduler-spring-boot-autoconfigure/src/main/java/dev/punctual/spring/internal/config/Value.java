package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.cron.InvalidCronException;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.origin.Origin;
import org.springframework.core.convert.ConversionException;

/**
 * The value of one key. Boot converts it; what this adds is the limits, and a refusal that names the key, the value,
 * where it was set and the fix.
 *
 * @param text with placeholders resolved
 */
record Value(String key, String text, @Nullable Origin origin) {

    private static final Pattern NO_UNIT = Pattern.compile("\\+?0*[1-9]\\d*");
    private static final Pattern SPACE_BEFORE_UNIT = Pattern.compile("(?<=\\d)\\h+(?=\\p{Alpha})");

    /** Returns the text without the spaces around it, those that do not break included. */
    String stripped() {
        return text.replace('\u00a0', ' ').strip();
    }

    /** Says whether the value is blank, which counts as not set and hides what a lower source says. */
    boolean isBlank() {
        return stripped().isEmpty();
    }

    /** Says whether the value is this word, in any letter case. */
    boolean is(String word) {
        return stripped().equalsIgnoreCase(word);
    }

    boolean asBoolean() {
        return convert(stripped(), Boolean.class, "Write true or false.");
    }

    int asInt(int least, int most) {
        String fix = String.format(Locale.ROOT, "Write a whole number from %,d to %,d.", least, most);
        int number = convert(stripped(), Integer.class, fix);
        if (number < least || number > most) {
            throw refuse("That is out of range.", fix);
        }
        return number;
    }

    <E extends Enum<E>> E asEnum(Class<E> type) {
        String choices = Arrays.stream(type.getEnumConstants())
                .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                .collect(Collectors.joining(", "));
        return convert(Spelling.uniform(text), type, "Write one of: " + choices + ".");
    }

    /** Reads a duration of zero or more as Boot does, so that a bare number is milliseconds. */
    Duration asBootDuration() {
        String compact = SPACE_BEFORE_UNIT.matcher(stripped()).replaceFirst("");
        Duration duration = convert(
                compact,
                Duration.class,
                "Write a whole number and one unit (ms, s, m, h or d), such as 90s, or ISO 8601, such as PT1M30S.");
        if (duration.isNegative()) {
            throw refuse("That is out of range.", "Write a duration that is not negative, such as 30s.");
        }
        return duration;
    }

    /** Reads a duration of zero or more, which must have its unit. */
    Duration asDuration() {
        String number = stripped();
        if (NO_UNIT.matcher(number).matches()) {
            throw refuse(
                    "A duration needs its unit.",
                    "Write " + number + "ms, " + number + "s, " + number + "m, " + number + "h or " + number + "d.");
        }
        return asBootDuration();
    }

    Duration asPositiveDuration() {
        Duration duration = asDuration();
        if (duration.isZero()) {
            throw refuse("That is out of range.", "Write a duration above zero, such as 30s, or remove the key.");
        }
        return duration;
    }

    /** Reads a value that may be {@code none}, with which a task opts out of a default. */
    <T> Optional<T> unlessNone(Function<Value, T> reader) {
        return is("none") ? Optional.empty() : Optional.of(reader.apply(this));
    }

    ZoneId asZone() {
        return readWith(Crons::zone);
    }

    /** Hands the text to a part of {@link Crons}, and adds the key to its refusal. */
    <T> T readWith(Function<String, T> reader) {
        try {
            return reader.apply(stripped());
        } catch (InvalidCronException refusal) {
            throw refuse(refusal.problem(), refusal.fix());
        }
    }

    InvalidSettingException refuse(String problem, String fix) {
        return new InvalidSettingException(this + ". " + problem, fix);
    }

    /** Returns the key and where it was set, but not the value: one that is not ours could be a secret. */
    String place() {
        return origin == null ? key : key + " (" + origin + ")";
    }

    @Override
    public String toString() {
        return place() + " is '" + text + "'";
    }

    private <T> T convert(String source, Class<T> type, String fix) {
        try {
            T converted = ApplicationConversionService.getSharedInstance().convert(source, type);
            if (converted != null) {
                return converted;
            }
        } catch (ConversionException unreadable) {
            // The fix says more than the converter's message does.
        }
        throw refuse(isQuoted() ? "The quotes are read as part of the value." : "That is not a valid value.", fix);
    }

    private boolean isQuoted() {
        return stripped().startsWith("\"") || stripped().startsWith("'");
    }
}
