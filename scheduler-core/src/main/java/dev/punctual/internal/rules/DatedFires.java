package dev.punctual.internal.rules;

import dev.punctual.internal.rules.CronFires.Span;
import dev.punctual.internal.rules.Recurrence.Cron;
import dev.punctual.internal.rules.Recurrence.Once;
import dev.punctual.internal.time.Nanos;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;

/** The fires of a recurrence that {@code every}, {@code starts} and {@code ends} keep, before a calendar has its say. */
final class DatedFires {

    /** Those of a key or an operator, and those of the task's settings, which hold wherever the first are not set. */
    final Dates own;

    final Dates inherited;
    final Dates inForce;
    final ZoneId zone;

    // Both are inclusive.
    final long start;
    final long end;

    private final Recurrence recurrence;
    private final int every;

    /** Any fire that {@link #every} keeps, so that counting need not begin at the start. Any thread may replace it. */
    private volatile long known = Nanos.NEVER;

    DatedFires(Recurrence recurrence, Dates own, Dates inherited) {
        this.recurrence = recurrence;
        this.own = own;
        this.inherited = inherited;
        this.inForce = own.over(inherited).inForce(recurrence instanceof Cron);
        ZoneId named = recurrence instanceof Cron cron && cron.zone() != null ? cron.zone() : inForce.zone();
        this.zone = Objects.requireNonNullElse(named, ZoneOffset.UTC);
        this.start = inForce.starts() == null ? 0 : inForce.starts().first(zone);
        this.end = inForce.ends() == null ? Nanos.NEVER : inForce.ends().last(zone);
        this.every = Objects.requireNonNullElse(inForce.every(), 1);
    }

    /** Returns the first fire strictly after the time, given any one fire. */
    long after(long anyFire, long time) {
        long fire = time >= end ? Nanos.NEVER : recurrence.after(anyFire, Math.max(time, start - 1));
        return upToEnd(every == 1 || fire == Nanos.NEVER ? fire : keptFrom(fire));
    }

    /** Returns the fire that follows a fire. */
    long after(long fire) {
        return upToEnd(further(fire, every));
    }

    /**
     * Puts a fire that is planned on its own within the bounds. It waits for the start, unless a schedule has named that
     * very instant.
     */
    long within(long fire) {
        if (fire >= start || inForce.starts() == null || recurrence instanceof Recurrence.Custom) {
            return upToEnd(fire);
        }
        return recurrence instanceof Once once && once.at() != null ? Nanos.NEVER : upToEnd(start);
    }

    Span span(long first, long until, long max) {
        long limit = Math.max(first, Math.min(until, end));
        if (every == 1) {
            return recurrence.span(first, limit, max);
        }
        long further = (recurrence.span(first, limit, (max - 1) * every + 1).count() - 1) / every;
        return new Span(further + 1, further(first, further * every));
    }

    /**
     * Refuses what cannot work.
     *
     * @param given what was set for this very task, which must not be without effect as a default may
     */
    void check(Dates given, boolean hasCalendar) {
        Dates wanted = given.inForce(true);
        if (end < start) {
            throw new InvalidDatesException(
                    "ends",
                    "'ends' (" + inForce.ends() + ") is before 'starts' (" + inForce.starts() + ").",
                    "Swap them, or correct the one that is wrong.");
        }
        boolean takesCronSettings = recurrence instanceof Cron || recurrence instanceof Recurrence.None;
        if (!takesCronSettings && (wanted.every() != null || wanted.skipTo() != null)) {
            String setting = wanted.every() != null ? "every" : "skip-to";
            throw new InvalidDatesException(
                    setting,
                    "'" + setting + "' needs a cron, but the schedule is " + recurrence + ".",
                    "Give a cron, or remove '" + setting + "'.");
        }
        if ((every > 1 || wanted.every() != null) && inForce.starts() == null) {
            throw new InvalidDatesException(
                    "every",
                    "'every' needs 'starts', from which it counts.",
                    "Set 'starts' to the day of the first fire, such as 2030-01-04.");
        }
        if (wanted.skipTo() != null && !hasCalendar) {
            throw new InvalidDatesException(
                    "skip-to",
                    "'skip-to' moves the fires that a calendar skips, but the task has no calendar.",
                    "Set the task's 'skip-when' to the name of a Predicate<Instant> bean, or remove 'skip-to'.");
        }
        if (inForce.skipTo() != null && hasCalendar && recurrence instanceof Cron cron && cron.zone() == null) {
            throw new InvalidDatesException(
                    "skip-to",
                    "'skip-to' keeps the local time, but a CronTrigger that is built in code does not show its zone.",
                    "Set the task's 'zone'.");
        }
    }

    private long upToEnd(long fire) {
        return fire > end ? Nanos.NEVER : fire;
    }

    /** Returns the first that {@link #every} keeps, from this fire of the cron on. */
    private long keptFrom(long fire) {
        long anchor = known != Nanos.NEVER ? known : recurrence.after(fire, start - 1);
        Span between = recurrence.span(Math.min(anchor, fire), Math.max(anchor, fire), Long.MAX_VALUE);
        long kept = further(fire, Math.floorMod((between.count() - 1) * Long.compare(anchor, fire), every));
        known = kept;
        return kept;
    }

    /** Returns the fire of the recurrence that comes so many after this one. */
    private long further(long fire, long steps) {
        if (steps <= 1) {
            return steps == 0 ? fire : recurrence.after(fire, fire);
        }
        Span span = recurrence.span(fire, Nanos.NEVER - 1, steps + 1);
        return span.count() > steps ? span.last() : Nanos.NEVER;
    }
}
