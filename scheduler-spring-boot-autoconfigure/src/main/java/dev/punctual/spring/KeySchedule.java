package dev.punctual.spring;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * A schedule with its dates, for {@link KeyedSchedules#put} and {@link TaskControl#reschedule}.
 *
 * <pre>{@code
 * schedules.put("invoice", id, KeySchedule.cron("0 0 9 * * FRI", zone).starts(from).ends(until).every(2));
 * }</pre>
 *
 * <p>A value is immutable: each method returns a new one. It is checked when it is used, and what it does not set is
 * taken from the task's settings. Components may be added, so begin with a static method and not with the constructor.
 *
 * @param cron the expression of a cron
 * @param zone the zone of a cron
 * @param fixedRate the period of a fixed rate
 * @param fixedDelay the delay of a fixed delay
 * @param once the instant of a single fire
 * @param starts as {@link #starts(String)} takes it
 * @param ends as {@link #ends(String)} takes it
 * @param every as {@link #every(int)} takes it
 * @param skipTo as {@link #skipTo(SkipTo)} takes it
 */
public record KeySchedule(
        @Nullable String cron,
        @Nullable ZoneId zone,
        @Nullable Duration fixedRate,
        @Nullable Duration fixedDelay,
        @Nullable Instant once,
        @Nullable String starts,
        @Nullable String ends,
        @Nullable Integer every,
        @Nullable SkipTo skipTo) {

    /** Where a cron's fire goes that the task's {@code skip-when} calendar accepts. */
    public enum SkipTo {
        /** Nowhere: it is skipped. */
        NONE,
        /** To the same local time on the nearest earlier day, within 31, that the calendar does not accept. */
        PREVIOUS_DAY,
        /** The same, on a later day. */
        NEXT_DAY
    }

    /**
     * Fires on a cron expression.
     *
     * @param expression six fields or a macro, as in {@code @Scheduled}
     * @param zone the zone in which to read the expression, and local dates
     * @return the schedule
     */
    public static KeySchedule cron(String expression, ZoneId zone) {
        Assert.notNull(expression, "The cron expression is null");
        Assert.notNull(zone, "The zone is null");
        return new KeySchedule(expression, zone, null, null, null, null, null, null, null);
    }

    /**
     * Fires a period apart.
     *
     * @param period the time from one fire to the next
     * @return the schedule
     */
    public static KeySchedule fixedRate(Duration period) {
        Assert.notNull(period, "The interval is null");
        return new KeySchedule(null, null, period, null, null, null, null, null, null);
    }

    /**
     * Fires a delay after each run.
     *
     * @param delay the time from the end of a run to the next fire
     * @return the schedule
     */
    public static KeySchedule fixedDelay(Duration delay) {
        Assert.notNull(delay, "The interval is null");
        return new KeySchedule(null, null, null, delay, null, null, null, null, null);
    }

    /**
     * Fires once, which only a key can.
     *
     * @param at the instant of the fire
     * @return the schedule
     */
    public static KeySchedule once(Instant at) {
        Assert.notNull(at, "The instant is null");
        return new KeySchedule(null, null, null, null, at, null, null, null, null);
    }

    /**
     * Leaves out the fires before a time.
     *
     * @param first a {@code LocalDate}, a {@code LocalDateTime}, an {@code Instant} or a time with its offset or zone
     * @return a new schedule
     */
    public KeySchedule starts(Temporal first) {
        Assert.notNull(first, "'starts' is null");
        return starts(first.toString());
    }

    /**
     * Is {@link #starts(Temporal)} for a date as a user typed it.
     *
     * @param first what the setting {@code starts} takes, {@code none} included
     * @return a new schedule
     */
    public KeySchedule starts(String first) {
        Assert.notNull(first, "'starts' is null");
        return new KeySchedule(cron, zone, fixedRate, fixedDelay, once, first, ends, every, skipTo);
    }

    /**
     * Leaves out the fires after a time, and finishes the task then. A date counts through its whole day.
     *
     * @param last a {@code LocalDate}, a {@code LocalDateTime}, an {@code Instant} or a time with its offset or zone
     * @return a new schedule
     */
    public KeySchedule ends(Temporal last) {
        Assert.notNull(last, "'ends' is null");
        return ends(last.toString());
    }

    /**
     * Is {@link #ends(Temporal)} for a date as a user typed it.
     *
     * @param last what the setting {@code ends} takes, {@code none} included
     * @return a new schedule
     */
    public KeySchedule ends(String last) {
        Assert.notNull(last, "'ends' is null");
        return new KeySchedule(cron, zone, fixedRate, fixedDelay, once, starts, last, every, skipTo);
    }

    /**
     * Keeps every n-th fire of a cron, counted from its first at or after {@code starts}, which it needs.
     *
     * @param nth from 1 to 1,000
     * @return a new schedule
     */
    public KeySchedule every(int nth) {
        return new KeySchedule(cron, zone, fixedRate, fixedDelay, once, starts, ends, nth, skipTo);
    }

    /**
     * Moves the fires of a cron that the task's {@code skip-when} calendar, which it needs, accepts.
     *
     * @param day where they go
     * @return a new schedule
     */
    public KeySchedule skipTo(SkipTo day) {
        Assert.notNull(day, "'skipTo' is null");
        return new KeySchedule(cron, zone, fixedRate, fixedDelay, once, starts, ends, every, day);
    }
}
