package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The value of {@code starts} or {@code ends}: a date, a local date and time, or an instant. */
public final class DateBound {

    /** No bound, whatever a lower source says. */
    public static final DateBound NONE = new DateBound(null);

    private static final int LONGEST = 100;
    private static final int FIRST_YEAR = 1970;
    private static final int LAST_YEAR = 9999;
    private static final Instant LAST_INSTANT = Instant.parse(LAST_YEAR + "-12-31T23:59:59Z");
    private static final int MONTHS = 12;

    private static final String FIX = "Write a date such as 2030-01-31, a local time such as 2030-01-31T18:00, or an"
            + " instant such as 2030-01-31T18:00:00Z.";

    private static final Pattern YEAR_LAST = Pattern.compile("(\\d\\d?)[-/.](\\d\\d?)[-/.](\\d{4})\\b.*");

    /** The text of a {@code java.util.Date}, which does not show whether a day or an instant was meant. */
    private static final Pattern CONVERTED = Pattern.compile("\\w{3} \\w{3} \\d\\d \\d\\d:\\d\\d:\\d\\d \\S+ \\d{4}");

    private static final List<DateTimeFormatter> FORMATS = Stream.of(
                    "uuuu-M-d", "uuuu/M/d", "uuuu.M.d", "uuuuMMdd", "d [MMMM][MMM] uuuu", "[MMMM][MMM] d[,] uuuu")
            .map(DateBound::withOptionalTime)
            .toList();

    private final @Nullable TemporalAccessor value;

    private DateBound(@Nullable TemporalAccessor value) {
        this.value = value;
    }

    /**
     * Reads a bound as people write it, or the word {@code none}.
     *
     * @throws InvalidDatesException if the text is no date, or could be two
     */
    public static DateBound parse(String setting, String text) {
        String typed = text.replaceAll("\\h+", " ").strip();
        if (typed.length() > LONGEST) {
            throw new InvalidDatesException(setting, "'" + setting + "' is too long for a date.", FIX);
        } else if (typed.equalsIgnoreCase("none")) {
            return NONE;
        }
        for (DateTimeFormatter format : FORMATS) {
            try {
                TemporalAccessor value =
                        format.parseBest(typed, ZonedDateTime::from, LocalDateTime::from, LocalDate::from);
                int year = value.get(ChronoField.YEAR);
                if (year < FIRST_YEAR || year > LAST_YEAR) {
                    throw new InvalidDatesException(
                            setting, "'" + typed + "' is out of range.", "Write a year from 1970 to 9999.");
                }
                return new DateBound(value instanceof ZonedDateTime zoned ? withinYears(zoned.toInstant()) : value);
            } catch (DateTimeException otherFormat) {
                // The next format may fit.
            }
        }
        throw refusal(setting, typed);
    }

    /** Returns the instant of a local time: the end of a gap that holds it, and the first pass of a repeated hour. */
    static long instantOf(LocalDateTime local, ZoneId zone) {
        ZoneOffsetTransition change = zone.getRules().getTransition(local);
        return Nanos.sinceEpoch(
                change != null && change.isGap()
                        ? change.getInstant()
                        : local.atZone(zone).toInstant());
    }

    /** Returns the first instant that it covers. */
    long first(ZoneId zone) {
        if (value instanceof LocalDate date) {
            return instantOf(date.atStartOfDay(), zone);
        }
        return value instanceof LocalDateTime local
                ? instantOf(local, zone)
                : Nanos.sinceEpoch(Instant.from(Objects.requireNonNull(value)));
    }

    /** Returns the last instant that it covers. */
    long last(ZoneId zone) {
        if (value instanceof LocalDate date) {
            long nextDay = instantOf(date.plusDays(1).atStartOfDay(), zone);
            return nextDay == Nanos.NEVER ? nextDay : nextDay - 1;
        }
        return first(zone);
    }

    boolean needsZone() {
        return value != null && !(value instanceof Instant);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DateBound bound && Objects.equals(value, bound.value);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(value);
    }

    @Override
    public String toString() {
        return Objects.toString(value, "none");
    }

    /** An offset can take an instant out of the years that can be read, and it is stored as text. */
    private static Instant withinYears(Instant instant) {
        if (instant.isBefore(Instant.EPOCH)) {
            return Instant.EPOCH;
        }
        return instant.isAfter(LAST_INSTANT) ? LAST_INSTANT : instant;
    }

    private static DateTimeFormatter withOptionalTime(String date) {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(date)
                .optionalStart()
                .appendPattern("['T'][ ]H:mm[:ss")
                .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                .appendPattern("][ ][XXX][X]['['VV']'][VV]")
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    private static InvalidDatesException refusal(String setting, String typed) {
        if (CONVERTED.matcher(typed).matches()) {
            return new InvalidDatesException(
                    setting,
                    "A YAML parser has turned the date into an instant, which may not be the one that was meant.",
                    "Put it in quotes, as in '2030-01-31'.");
        }
        Matcher numbers = YEAR_LAST.matcher(typed);
        if (!numbers.matches()) {
            boolean isQuoted = typed.startsWith("\"") || typed.startsWith("'");
            return new InvalidDatesException(
                    setting,
                    isQuoted ? "The quotes are read as part of the value." : "'" + typed + "' is not a valid date.",
                    FIX);
        }
        int left = Integer.parseInt(numbers.group(1));
        int right = Integer.parseInt(numbers.group(2));
        List<String> readings = Stream.of(List.of(right, left), List.of(left, right))
                .filter(monthAndDay -> monthAndDay.get(0) <= MONTHS)
                .map(monthAndDay -> String.format(
                        Locale.ROOT, "%s-%02d-%02d", numbers.group(3), monthAndDay.get(0), monthAndDay.get(1)))
                .distinct()
                .toList();
        return new InvalidDatesException(
                setting,
                "In a date such as '" + typed + "', some countries put the day first and some the month.",
                readings.isEmpty()
                        ? FIX
                        : "Write the year, the month and the day: " + String.join(" or ", readings) + ".");
    }
}
