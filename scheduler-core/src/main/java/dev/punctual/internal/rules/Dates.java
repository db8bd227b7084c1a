package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.SkipTo;
import java.time.ZoneId;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * What narrows and moves the fires of a schedule, as it was given. A null is not set, so a lower source decides.
 *
 * @param zone in which local bounds are read, unless a cron has a zone of its own
 */
public record Dates(
        @Nullable DateBound starts,
        @Nullable DateBound ends,
        @Nullable Integer every,
        @Nullable SkipTo skipTo,
        @Nullable ZoneId zone) {

    public static final Dates UNSET = new Dates(null, null, null, null, null);

    public static final int LARGEST_EVERY = 1_000;

    public Dates {
        if (every != null && (every < 1 || every > LARGEST_EVERY)) {
            throw new InvalidDatesException(
                    "every", "'every' cannot be " + every + ".", "Write a whole number from 1 to 1,000.");
        }
        zone = (starts != null && starts.needsZone()) || (ends != null && ends.needsZone()) ? zone : null;
    }

    /** Returns what a task's settings say. */
    public static Dates of(TaskSettings settings, ZoneId zone) {
        return new Dates(settings.starts(), settings.ends(), settings.every(), settings.skipTo(), zone).inForce(true);
    }

    /** Returns these, and the lower ones wherever these are not set. */
    public Dates over(Dates lower) {
        return new Dates(
                starts != null ? starts : lower.starts,
                ends != null ? ends : lower.ends,
                every != null ? every : lower.every,
                skipTo != null ? skipTo : lower.skipTo,
                zone != null ? zone : lower.zone);
    }

    /** Returns only those that have an effect on a cron, or on another schedule. */
    Dates inForce(boolean onCron) {
        return new Dates(
                DateBound.NONE.equals(starts) ? null : starts,
                DateBound.NONE.equals(ends) ? null : ends,
                onCron && every != null && every > 1 ? every : null,
                onCron && skipTo != SkipTo.NONE ? skipTo : null,
                zone);
    }

    /** Returns the words that follow those of the schedule, each part after a comma. */
    String words(boolean withZone) {
        StringJoiner words = new StringJoiner(", ", ", ", "").setEmptyValue("");
        if (every != null) {
            words.add("every " + ordinal(every) + " fire");
        }
        if (starts != null) {
            words.add("from " + starts);
        }
        if (ends != null) {
            words.add("until " + ends);
        }
        if (withZone && zone != null) {
            words.add("in " + zone);
        }
        if (skipTo != null) {
            words.add("moved to the " + (skipTo == SkipTo.NEXT_DAY ? "next" : "previous") + " day if skipped");
        }
        return words.toString();
    }

    private static String ordinal(int number) {
        return number
                + switch (number / 10 % 10 == 1 ? 0 : number % 10) {
                    case 1 -> "st";
                    case 2 -> "nd";
                    case 3 -> "rd";
                    default -> "th";
                };
    }
}
