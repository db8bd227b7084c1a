package dev.punctual.internal.rules;

import dev.punctual.internal.rules.CronFires.Span;
import dev.punctual.internal.rules.Recurrence.Cron;
import dev.punctual.internal.rules.Recurrence.Custom;
import dev.punctual.internal.rules.Recurrence.FixedDelay;
import dev.punctual.internal.rules.Recurrence.FixedRate;
import dev.punctual.internal.rules.Recurrence.Once;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * When a task is due. Its kind, zone, daylight saving and calendar are all inside, so no caller can forget one.
 *
 * <p>Times are nanoseconds since the epoch. Schedules are equal if they name the same fires, whatever their calendars,
 * and {@code toString} gives the words that views show.
 */
public final class Schedule {

    /** No fire: the task is declared, but has been given no schedule. */
    public static final Schedule NONE = new Schedule(new Recurrence.None(), null);

    /** One fire, after the initial delay. */
    public static final Schedule ONCE = new Schedule(new Once(null), null);

    /** The most fires that are counted one by one in a single gap. */
    static final long MOST_COUNTED = 1_000_000;

    private static final int UPCOMING = 10;

    /** Bounds the calls that a preview makes to a calendar that skips nearly everything. */
    private static final int MOST_PREVIEWED = 1_000;

    private static final int CRON_GAPS_SAMPLED = 3;
    private static final long LONG_STEP_BACK = Nanos.of(Duration.ofHours(3));
    private static final long SHORTEST_POLLER_STEP_BACK = Nanos.of(Duration.ofMinutes(1));

    /** Foreign code that may hold state, so it is asked once a run, and never to count or preview. */
    @FunctionalInterface
    public interface Trigger {

        /** Returns the fire that follows the given run, or null to end the task. */
        @Nullable
        Instant next(Instant due, Instant start, Instant end);
    }

    /** Gives a cron expression its fires. It is called often, so it should remember its answers. */
    @FunctionalInterface
    public interface CronParser {
        Schedule parse(String expression, ZoneId zone, Dst dst);
    }

    /** Consecutive fires, all of which the calendar skips or all of which it keeps. */
    record Stretch(long count, long last, boolean skipped) {}

    final Recurrence recurrence;
    private final @Nullable SkipWhen calendar;

    private Schedule(Recurrence recurrence, @Nullable SkipWhen calendar) {
        this.recurrence = recurrence;
        this.calendar = calendar;
    }

    /** Takes no zone where a trigger that was built in code hides it. */
    public static Schedule cron(String expression, @Nullable ZoneId zone, Dst dst, CronFires fires) {
        return new Schedule(new Cron(expression, zone, dst, fires), null);
    }

    public static Schedule fixedRate(Duration period) {
        return new Schedule(new FixedRate(positiveNanos(period, "fixed rate")), null);
    }

    public static Schedule fixedDelay(Duration delay) {
        return new Schedule(new FixedDelay(positiveNanos(delay, "fixed delay")), null);
    }

    public static Schedule onceAt(Instant at) {
        return new Schedule(new Once(at), null);
    }

    /** Returns a fire at {@code first}, and after each run wherever the trigger says. */
    public static Schedule custom(String description, Instant first, Trigger trigger) {
        return new Schedule(new Custom(description, first, trigger), null);
    }

    /** Returns this schedule with the calendar that the settings name. */
    public Schedule under(TaskSettings settings) {
        return Objects.equals(calendar, settings.skipWhen()) ? this : new Schedule(recurrence, settings.skipWhen());
    }

    /** Returns this schedule in a zone and under a rule for daylight saving, which mean nothing but to a cron. */
    public Schedule inZone(ZoneId zone, Dst dst, CronParser crons) {
        return recurrence instanceof Cron cron && !(zone.equals(cron.zone()) && dst == cron.dst())
                ? new Schedule(crons.parse(cron.expression(), zone, dst).recurrence, calendar)
                : this;
    }

    /** Returns a schedule that goes on with the same trigger from a new answer of it, which may be null. */
    public Schedule restartedAt(@Nullable Instant first) {
        return first != null && recurrence instanceof Custom custom
                ? custom(custom.description(), first, custom.trigger())
                : ONCE;
    }

    public @Nullable ZoneId zone() {
        return recurrence instanceof Cron cron ? cron.zone() : null;
    }

    /** Says whether the fires depend on a zone that is not known. */
    public boolean hidesZone() {
        return followsWallClock() && zone() == null;
    }

    /** Says whether the fires keep to the wall clock when it steps. Others keep their distance from now. */
    public boolean followsWallClock() {
        return recurrence instanceof Cron;
    }

    /** Says whether fires are known in advance, so that several can wait or be lost. Otherwise there is one at a time. */
    public boolean namesFires() {
        return recurrence instanceof Cron || recurrence instanceof FixedRate;
    }

    public boolean hasFires() {
        return !(recurrence instanceof Recurrence.None);
    }

    /** Says whether it names only days that do not exist. */
    public boolean neverFires() {
        return recurrence instanceof Cron cron && !cron.fires().everFires();
    }

    public boolean repeats() {
        return !(recurrence instanceof Once);
    }

    /** Says whether another process can follow it from its text alone. */
    public boolean isStorable() {
        return trigger() == null && !hidesZone();
    }

    /** Returns what must be asked for the next fire after each run, if anything must. */
    public @Nullable Trigger trigger() {
        return recurrence instanceof Custom custom ? custom.trigger() : null;
    }

    /** Returns the nanoseconds from the end of a run to the next fire, or zero if the end moves no fire. */
    public long delayAfterRun() {
        return recurrence instanceof FixedDelay fixed ? fixed.delay() : 0;
    }

    /** Returns the nanoseconds of a fixed rate or delay, and zero for any other schedule. */
    public long interval() {
        return recurrence instanceof FixedRate rate ? rate.period() : delayAfterRun();
    }

    /** Returns the usual time between fires from now on, or {@link Nanos#NEVER} if they follow no pattern. */
    public long period(long now, long runLength) {
        if (!(recurrence instanceof Cron cron)) {
            return interval() == 0 ? Nanos.NEVER : Nanos.plus(interval(), delayAfterRun() > 0 ? runLength : 0);
        }
        long shortest = Nanos.NEVER;
        long fire = cron.fires().after(now);
        for (int gap = 0; gap < CRON_GAPS_SAMPLED && fire != Nanos.NEVER; gap++) {
            long next = after(fire);
            shortest = Math.min(shortest, next - fire);
            fire = next;
        }
        return shortest;
    }

    /** Returns the fire that follows a fire, skipped or not, or {@link Nanos#NEVER} unless it is named in advance. */
    public long after(long fire) {
        return recurrence.after(fire, fire);
    }

    /** Counts the fires from {@code first}, which is one, up to a time, if each run is so long. It stops at the most. */
    public long count(long first, long until, long runLength, long most) {
        if (first > until) {
            return 0;
        }
        return delayAfterRun() > 0
                ? Math.min(most, 1 + Nanos.minus(until, first) / period(first, runLength))
                : recurrence.span(first, until, most).count();
    }

    /** Returns the next few fires that the calendar keeps, from {@code first}, which is a fire, on. */
    public List<Instant> upcoming(long first) {
        return from(first)
                .limit(MOST_PREVIEWED)
                .filter(fire -> !skips(fire))
                .limit(UPCOMING)
                .mapToObj(Nanos::toInstant)
                .toList();
    }

    /** Is {@link #upcoming} for the fires after a time. Only a cron can look back before the task's next fire. */
    public List<Instant> upcomingAfter(long time, long nextFire) {
        return upcoming(nextFire > time && !followsWallClock() ? nextFire : after(nextFire, time));
    }

    /** Is {@link #upcoming} for a task that is given this schedule at the time. */
    public List<Instant> upcomingIfSetAt(long time) {
        return upcoming(first(time, interval()));
    }

    /** Returns the first fire of a task that begins at the time. An instant that the schedule names may have passed. */
    long first(long now, long delay) {
        return recurrence.first(now, delay);
    }

    /** Returns the first fire strictly after the time, given any one fire. */
    long after(long anyFire, long time) {
        return recurrence.after(anyFire, time);
    }

    /** Lists the fires from {@code first}, which is one, on. */
    LongStream from(long first) {
        return LongStream.iterate(first, fire -> fire != Nanos.NEVER, this::after);
    }

    /** Says whether the instant is a fire, whenever the task began. */
    boolean isFire(long instant) {
        return followsWallClock() && after(instant, instant - 1) == instant;
    }

    public boolean hasCalendar() {
        return calendar != null;
    }

    boolean skips(long fire) {
        return calendar != null && calendar.accepts().test(Nanos.toInstant(fire));
    }

    /** Returns the stretch that begins with {@code first}, which is a fire, and ends by the time or at the most. */
    Stretch stretch(long first, long until, long most) {
        if (calendar == null) {
            Span span = recurrence.span(first, until, most);
            return new Stretch(span.count(), span.last(), false);
        }
        boolean skipped = skips(first);
        long count = 1;
        long last = first;
        for (long fire = after(first); count < most && fire <= until && skips(fire) == skipped; fire = after(fire)) {
            last = fire;
            count++;
        }
        return new Stretch(count, last, skipped);
    }

    /** A fixed rate is counted by division, so it needs no limit. */
    long mostCounted() {
        return recurrence instanceof FixedRate && calendar == null ? Long.MAX_VALUE : MOST_COUNTED;
    }

    Misfire defaultMisfire() {
        return recurrence instanceof FixedRate ? Misfire.CATCH_UP : Misfire.FIRE_ONCE;
    }

    /** Says whether to plan anew after the wall clock was set back. That may repeat fires, but ends a long silence. */
    boolean plansAnewAfter(long stepBack, long now) {
        if (!(recurrence instanceof Cron cron) || stepBack <= SHORTEST_POLLER_STEP_BACK) {
            return false;
        }
        // The shorter of two gaps, since a poller that keeps to some hours has one long gap a day.
        long first = cron.fires().after(now);
        long second = after(first);
        return stepBack >= LONG_STEP_BACK
                || (cron.fires().isPoller()
                        && stepBack > Math.min(Nanos.minus(second, first), Nanos.minus(after(second), second)));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Schedule schedule && recurrence.equals(schedule.recurrence);
    }

    @Override
    public int hashCode() {
        return recurrence.hashCode();
    }

    @Override
    public String toString() {
        return recurrence.toString();
    }

    private static long positiveNanos(Duration duration, String kind) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("A " + kind + " must be above zero, but is " + duration);
        }
        return Nanos.of(duration);
    }
}
