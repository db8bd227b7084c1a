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
 * When a task is due. Its kind, zone, daylight saving, dates and calendar are all inside, so no caller can forget one.
 *
 * <p>Times are nanoseconds since the epoch. Schedules are equal if they name the same fires, whatever their calendars,
 * and {@code toString} gives the words that views show.
 */
public final class Schedule {

    /** No fire: the task is declared, but has been given no schedule. */
    public static final Schedule NONE = new Schedule(new Recurrence.None());

    /** One fire, after the initial delay. */
    public static final Schedule ONCE = new Schedule(new Once(null));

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

    /** The rate or delay that was last asked for. Any thread may replace it, with no lock. */
    private static Schedule latestInterval = NONE;

    final Recurrence recurrence;
    /** Null for a schedule with no dates, as most are. */
    final @Nullable DatedFires dated;

    private final @Nullable SkipWhen calendar;

    private Schedule(Recurrence recurrence) {
        this(recurrence, null, null);
    }

    private Schedule(Recurrence recurrence, @Nullable DatedFires dated, @Nullable SkipWhen calendar) {
        this.recurrence = recurrence;
        this.dated = dated;
        this.calendar = calendar;
    }

    /** Takes no zone where a trigger that was built in code hides it. */
    public static Schedule cron(String expression, @Nullable ZoneId zone, Dst dst, CronFires fires) {
        return new Schedule(new Cron(expression, zone, dst, fires));
    }

    public static Schedule fixedRate(Duration period) {
        return shared(new FixedRate(positiveNanos(period, "fixed rate")));
    }

    public static Schedule fixedDelay(Duration delay) {
        return shared(new FixedDelay(positiveNanos(delay, "fixed delay")));
    }

    public static Schedule onceAt(Instant at) {
        return new Schedule(new Once(at));
    }

    /** Returns a fire at {@code first}, and after each run wherever the trigger says. */
    public static Schedule custom(String description, Instant first, Trigger trigger) {
        return new Schedule(new Custom(description, first, trigger));
    }

    /** Returns this schedule with the calendar that the settings name. */
    public Schedule under(TaskSettings settings) {
        return Objects.equals(calendar, settings.skipWhen())
                ? this
                : new Schedule(recurrence, dated, settings.skipWhen());
    }

    /** Returns this schedule with dates of its own, over those that it has. */
    public Schedule with(Dates own) {
        return of(recurrence, own.over(ownDates()), inheritedDates());
    }

    /** Returns this schedule with the dates of its task's settings, which hold wherever it has none of its own. */
    public Schedule inheriting(Dates inherited) {
        return of(recurrence, ownDates(), inherited);
    }

    /** Returns this schedule with all the dates of another, in place of any that it has. */
    public Schedule withDatesOf(Schedule other) {
        return of(recurrence, other.ownDates(), other.inheritedDates());
    }

    public Dates inheritedDates() {
        return dated == null ? Dates.UNSET : dated.inherited;
    }

    /**
     * Returns this schedule if its dates can work with it, and with its calendar.
     *
     * @param given those that were set for this very task, which must not be without effect as a default may
     * @throws InvalidDatesException if they cannot
     */
    public Schedule checked(Dates given) {
        if (dated != null) {
            dated.check(given, calendar != null);
        }
        return this;
    }

    /** Returns this schedule in a zone and under a rule for daylight saving, which mean nothing but to a cron. */
    public Schedule inZone(ZoneId zone, Dst dst, CronParser crons) {
        return recurrence instanceof Cron cron && !(zone.equals(cron.zone()) && dst == cron.dst())
                ? of(crons.parse(cron.expression(), zone, dst).recurrence, ownDates(), inheritedDates())
                : this;
    }

    /** Returns a schedule that goes on with the same trigger from a new answer of it, which may be null. */
    public Schedule restartedAt(@Nullable Instant first) {
        return first != null && recurrence instanceof Custom custom
                ? custom(custom.description(), first, custom.trigger()).withDatesOf(this)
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

    /** Says whether it names one instant, which lies within its bounds and after the time. */
    public boolean namesInstantAfter(long time) {
        long fire = recurrence instanceof Once once && once.at() != null ? first(time, 0) : Nanos.NEVER;
        return fire > time && fire != Nanos.NEVER;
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
        if (!followsWallClock()) {
            return interval() == 0 ? Nanos.NEVER : Nanos.plus(interval(), delayAfterRun() > 0 ? runLength : 0);
        }
        long shortest = Nanos.NEVER;
        long fire = after(now, now);
        for (int gap = 0; gap < CRON_GAPS_SAMPLED && fire != Nanos.NEVER; gap++) {
            long next = after(fire);
            shortest = Math.min(shortest, next - fire);
            fire = next;
        }
        return shortest;
    }

    /** Returns the fire that follows a fire, skipped or not, or {@link Nanos#NEVER} unless it is named in advance. */
    public long after(long fire) {
        return after(fire, fire);
    }

    /** Returns the last instant of {@code ends}, or {@link Nanos#NEVER}. */
    public long end() {
        return dated == null ? Nanos.NEVER : dated.end;
    }

    /**
     * Counts the fires from {@code first}, which is one, up to a time, if each run is so long. It stops at the most, and
     * counts fires where the cron names them, whether or not a calendar moves them.
     */
    public long count(long first, long until, long runLength, long most) {
        long from = dated != null && followsWallClock() ? dated.after(first, first - 1) : first;
        long last = Math.min(until, end());
        if (from > last) {
            return 0;
        }
        return delayAfterRun() > 0
                ? Math.min(most, 1 + Nanos.minus(last, from) / period(from, runLength))
                : span(from, last, most).count();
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
        return upcoming(firstIfSetAt(time));
    }

    /** Returns the first fire of a task that is given this schedule: after an interval, or at a start to come. */
    long firstIfSetAt(long time) {
        return first(time, start() > time ? 0 : interval());
    }

    /** Returns the first fire of a task that begins at the time. An instant that the schedule names may have passed. */
    long first(long now, long delay) {
        if (dated == null) {
            return recurrence.first(now, delay);
        }
        return followsWallClock() ? after(now, Nanos.plus(now, delay)) : dated.within(recurrence.first(now, delay));
    }

    /** Returns where a fire that was planned on its own stands within the bounds, or {@link Nanos#NEVER}. */
    long within(long fire) {
        return dated == null ? fire : dated.within(fire);
    }

    boolean hasOwnEnd() {
        return ownDates().ends() != null;
    }

    /** Returns the first instant of {@code starts}, or else the epoch. */
    long start() {
        return dated == null ? 0 : dated.start;
    }

    /** Says whether this is the earlier schedule with other bounds, under which the fire that is planned still holds. */
    boolean continues(Schedule earlier, long now) {
        return !followsWallClock()
                && recurrence.equals(earlier.recurrence)
                && !equals(earlier)
                && (!repeats() || (start() == earlier.start() && now <= Math.min(end(), earlier.end())));
    }

    /** Returns the fires under {@code skip-to}, if that is set. */
    @Nullable
    MovedFires moves() {
        return dated != null && dated.inForce.skipTo() != null && recurrence instanceof Cron cron
                ? new MovedFires(cron.fires(), dated, this::skips)
                : null;
    }

    /** Returns the first fire strictly after the time, given any one fire. */
    long after(long anyFire, long time) {
        if (dated == null) {
            return recurrence.after(anyFire, time);
        }
        MovedFires moves = calendar == null ? null : moves();
        return moves == null ? dated.after(anyFire, time) : moves.after(time);
    }

    /** Lists the fires from {@code first}, which is one, on. */
    LongStream from(long first) {
        return LongStream.iterate(first, fire -> fire != Nanos.NEVER, this::after);
    }

    /** Says whether the instant is a fire, whenever the task began. */
    boolean isFire(long instant) {
        return followsWallClock() && after(instant, instant - 1) == instant;
    }

    /** Says whether any fire may be skipped. */
    public boolean hasCalendar() {
        return calendar != null || (start() > 0 && trigger() != null);
    }

    /** A custom trigger cannot be asked ahead, so the fires that it names before the start are skipped too. */
    boolean skips(long fire) {
        return (dated != null && fire < dated.start && trigger() != null)
                || (calendar != null && calendar.accepts().test(Nanos.toInstant(fire)));
    }

    /** Returns the stretch that begins with {@code first}, which is a fire, and ends by the time or at the most. */
    Stretch stretch(long first, long until, long most) {
        if (calendar == null) {
            Span span = span(first, until, most);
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
        long first = after(now, now);
        long second = after(first);
        return stepBack >= LONG_STEP_BACK
                || (cron.fires().isPoller()
                        && stepBack > Math.min(Nanos.minus(second, first), Nanos.minus(after(second), second)));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (this == other) {
            return true;
        }
        return other instanceof Schedule schedule
                && recurrence.equals(schedule.recurrence)
                && ownDates().equals(schedule.ownDates())
                && datesInForce().equals(schedule.datesInForce());
    }

    @Override
    public int hashCode() {
        return recurrence.hashCode();
    }

    @Override
    public String toString() {
        return dated == null ? recurrence.toString() : recurrence + dated.inForce.words(zone() == null);
    }

    private Dates ownDates() {
        return dated == null ? Dates.UNSET : dated.own;
    }

    private Dates datesInForce() {
        return dated == null ? Dates.UNSET : dated.inForce;
    }

    @SuppressWarnings("ReferenceEquality") // Equal triggers may be different objects, each with its own state.
    private Schedule of(Recurrence other, Dates own, Dates inherited) {
        if (other == recurrence && own.equals(ownDates()) && inherited.equals(inheritedDates())) {
            return this;
        }
        boolean isPlain = own.equals(Dates.UNSET) && inherited.equals(Dates.UNSET);
        return new Schedule(other, isPlain ? null : new DatedFires(other, own, inherited), calendar);
    }

    private Span span(long first, long until, long most) {
        return dated == null ? recurrence.span(first, until, most) : dated.span(first, until, most);
    }

    /** A crowd of tasks with one interval shares one schedule, which so stays in the processor's cache. */
    private static Schedule shared(Recurrence interval) {
        Schedule fresh = new Schedule(interval);
        Schedule known = latestInterval;
        if (known.interval() == fresh.interval() && known.namesFires() == fresh.namesFires()) {
            return known;
        }
        latestInterval = fresh;
        return fresh;
    }

    private static long positiveNanos(Duration duration, String kind) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("A " + kind + " must be above zero, but is " + duration);
        }
        return Nanos.of(duration);
    }
}
