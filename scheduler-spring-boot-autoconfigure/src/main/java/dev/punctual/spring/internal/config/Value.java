package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.InvalidDatesException;
import dev.punctual.internal.rules.Setting.AboveZero;
import dev.punctual.internal.rules.Setting.AtMost;
import dev.punctual.internal.rules.Setting.OrNone;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.cron.InvalidCronException;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.origin.Origin;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.util.StringUtils;

/**
 * The value of one key. Boot converts it; what this adds is the limits, and a refusal that names the key, the value,
 * where it was set and the fix.
 *
 * @param text with placeholders resolved
 */
record Value(String key, String text, @Nullable Origin origin) {

    private static final int LONGEST_SHOWN = 200;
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

    /** Converts the value for a component of a record of settings. */
    @Nullable
    Object as(TypeDescriptor target) {
        Class<?> type = target.getObjectType();
        if (target.hasAnnotation(OrNone.class) && is("none")) {
            return null;
        } else if (type == Duration.class) {
            return asDuration(target.hasAnnotation(AboveZero.class));
        } else if (type == Integer.class) {
            AtMost most = target.getAnnotation(AtMost.class);
            return asInt(most == null ? Integer.MAX_VALUE : most.value());
        } else if (type.isEnum()) {
            String choices =
                    Stream.of(type.getEnumConstants()).map(String::valueOf).collect(Collectors.joining(", "));
            return convert(
                    Spelling.uniform(text),
                    type,
                    "Write one of: " + choices.toLowerCase(Locale.ROOT).replace('_', '-') + ".");
        } else if (type == Boolean.class) {
            return convert(stripped(), type, "Write true or false.");
        } else if (type == DateBound.class) {
            return readWith(date -> DateBound.parse(key, date));
        }
        if (type == GroupName.class) {
            // Its limit is under another key.
            return new GroupName(stripped(), stripped(), 1);
        }
        if (type == SkipWhen.class) {
            // Only the context can tell which bean is meant.
            return new SkipWhen(stripped(), fire -> false);
        }
        return type == ZoneId.class ? readWith(Crons::zone) : stripped();
    }

    int asInt(int most) {
        String fix = String.format(Locale.ROOT, "Write a whole number from 1 to %,d.", most);
        int number = convert(stripped(), Integer.class, fix);
        if (number < 1 || number > most) {
            throw refuse("That is out of range.", fix);
        }
        return number;
    }

    /** A duration needs its unit, but under a key of Boot's, where a bare number is milliseconds. */
    private Duration asDuration(boolean isAboveZero) {
        if (NO_UNIT.matcher(stripped()).matches() && !key.startsWith("spring.")) {
            throw refuse("A duration needs its unit.", "Write #ms, #s, #m, #h or #d.".replace("#", stripped()));
        }
        Duration duration = convert(
                SPACE_BEFORE_UNIT.matcher(stripped()).replaceFirst(""),
                Duration.class,
                "Write a whole number and one unit (ms, s, m, h or d), such as 90s, or ISO 8601, such as PT1M30S.");
        if (duration.isNegative()) {
            throw refuse("That is out of range.", "Write a duration that is not negative, such as 30s.");
        } else if (duration.isZero() && isAboveZero) {
            throw refuse("That is out of range.", "Write a duration above zero, such as 30s, or remove the key.");
        }
        return duration;
    }

    /** Hands the text to a reader of crons, zones or dates, and adds the key to its refusal. */
    <T> T readWith(Function<String, T> reader) {
        try {
            return reader.apply(stripped());
        } catch (InvalidCronException refusal) {
            throw refuse(refusal.problem(), refusal.fix());
        } catch (InvalidDatesException refusal) {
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
        return place() + " is '" + StringUtils.truncate(text, LONGEST_SHOWN) + "'";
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
