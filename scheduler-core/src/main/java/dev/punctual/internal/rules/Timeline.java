package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Moment.Stall;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One task's way through its schedule: what runs next, and what the ledger says. Real time, virtual time, the forecast
 * and the cluster all drive this class.
 *
 * <p>Nothing happens between calls. {@code settle} accounts for all that the passing of time has done since the last
 * one; <b>call it before every other step</b>, with the same moment. How often it is called changes no count, except
 * that a fire not yet settled when the wall clock is set back gets its chance again. A cron keeps its fires on the wall
 * clock, and every other schedule on the monotonic one. Not thread-safe.
 */
public final class Timeline {

    /** What the task is doing. */
    public enum Activity {
        IDLE,
        FIRE_RUN,
        MANUAL_RUN
    }

    /** All that a course remembers besides its schedule and settings. Fires are on the schedule's clock. */
    public record State(long next, long oldestWaiting, long waiting, Activity activity, boolean held) {}

    /**
     * A fire whose run is starting.
     *
     * @param due its instant, in nanoseconds since the epoch
     * @param lateness the nanoseconds since it arrived, so without its jitter
     */
    public record Fire(long due, long lateness) {}

    private static final long LONG_STEP_BACK = Nanos.of(Duration.ofHours(3));
    private static final long SHORTEST_POLLER_STEP_BACK = Nanos.of(Duration.ofMinutes(1));

    private final TaskSettings settings;
    private final Ledger ledger;
    private final long seed;
    private Schedule schedule;
    private WaitingFires backlog;
    private Activity activity = Activity.IDLE;
    private boolean held;
    private boolean begun;

    /** The clocks' offset at the last settling, by which a step back is noticed. */
    private long offset;

    /** The clocks' offset when the course began. */
    private long firstOffset;

    /** The fire of a one-time task that has yet to run, kept for a return from another schedule. */
    private long onlyFire = Nanos.NEVER;

    /** The instant that a custom trigger last named, which it must hear again whatever the wall clock has done. */
    private long named;

    /** Makes a course with no fire until {@link #begin}. The seed decides its jitter. */
    public Timeline(Schedule schedule, TaskSettings settings, Ledger ledger, long seed) {
        this.schedule = schedule;
        this.settings = settings;
        this.ledger = ledger;
        this.seed = seed;
        this.backlog = backlogFrom(Nanos.NEVER);
    }

    /** Goes on from a stored state, with a ledger that already counts its waiting fires. */
    public void restore(State state, Moment now) {
        backlog = backlogFrom(state.next());
        backlog.restore(state.oldestWaiting(), state.waiting());
        activity = state.activity();
        held = state.held();
        offset = now.offset();
        begun = true;
    }

    public State state() {
        return new State(backlog.next(), backlog.first(), backlog.waiting(), activity, held);
    }

    /** Returns a course that goes on from here by itself, writing to an empty ledger of its own. */
    public Timeline fork(Ledger emptyLedger, Moment now) {
        Timeline fork = new Timeline(schedule, settings, emptyLedger, seed);
        fork.firstOffset = firstOffset;
        fork.restore(state(), now);
        emptyLedger.arrive(backlog.waiting());
        return fork;
    }

    /** Plans the first fire. */
    public void begin(Moment now, Duration initialDelay) {
        begun = true;
        offset = now.offset();
        firstOffset = offset;
        backlog = backlogFrom(firstFire(now, Math.max(0, Nanos.of(initialDelay))));
        onlyFire = schedule instanceof Schedule.Once ? backlog.next() : Nanos.NEVER;
    }

    /** Changes the schedule and starts nothing: fires that wait are skipped, and an interval passes before the next. */
    public void follow(Schedule replacement, Moment now) {
        backlog.skipWaiting();
        schedule = replacement;
        long first;
        if (!begun || (schedule instanceof Schedule.FixedDelay && activity == Activity.FIRE_RUN)) {
            first = Nanos.NEVER;
        } else if (schedule instanceof Schedule.Once) {
            first = onlyFire > now.nanos() ? onlyFire : Nanos.NEVER;
        } else {
            first = firstFire(now, interval());
        }
        backlog = backlogFrom(first);
    }

    /**
     * Accounts for the time up to now, and finds the reason for each loss.
     *
     * @param busySince asked only if a fire may be lost: the monotonic time since which other tasks have held every
     *     thread; a fire lost before it had a thread to run on, so the process must have stood still
     */
    public void settle(Moment now, LongSupplier busySince) {
        noticeStepBack(now);
        long time = timeOf(now);
        if (backlog.first() > time || (!held && !isRunning() && backlog.admitAlone(time))) {
            return;
        }
        Stall stall = now.stall();
        long busy = onWallClock() ? now.wallBackAt(busySince.getAsLong()) : busySince.getAsLong();
        advance(Math.min(time, onWallClock() ? stall.fromWall() : stall.fromNanos()), busy, now);
        advance(Math.min(time, onWallClock() ? stall.toWall() : stall.toNanos()), MissReason.STALLED, now);
        advance(time, busy, now);
    }

    /** Accounts for the time up to now, given the reason for any loss that is no overrun. */
    public void settle(Moment now, MissReason whileIdle) {
        noticeStepBack(now);
        advance(timeOf(now), isRunning() ? MissReason.OVERRUN : whileIdle, now);
    }

    /** Returns the monotonic time from which {@link #start} may give a fire, or {@link Nanos#NEVER}. */
    public long deadline(Moment now) {
        if (held || isRunning()) {
            return Nanos.NEVER;
        }
        return onWallClock() ? now.nanosAt(backlog.firstArrival()) : backlog.firstArrival();
    }

    /** Starts the run of the oldest fire that waits, if there is one and it may start. */
    public @Nullable Fire start(Moment now) {
        if (held || isRunning() || backlog.waiting() == 0) {
            return null;
        }
        long lateness = timeOf(now) - backlog.firstArrival();
        if (lateness < 0) {
            return null; // The wall clock was set back while the fire waited.
        }
        Fire fire = new Fire(schedule instanceof Schedule.Custom ? named : wallOf(backlog.first(), now), lateness);
        backlog.start();
        activity = Activity.FIRE_RUN;
        return fire;
    }

    /** Starts a run that belongs to no fire, unless a run is going. */
    public boolean startManual() {
        if (isRunning()) {
            return false;
        }
        activity = Activity.MANUAL_RUN;
        return true;
    }

    /** Ends the run. After a fire of a custom trigger, {@link #plan} the trigger's answer. */
    public void finish(Moment now) {
        if (activity == Activity.FIRE_RUN && schedule instanceof Schedule.FixedDelay) {
            backlog.plan(firstFire(now, interval()));
        }
        activity = Activity.IDLE;
    }

    /** Sets a custom trigger's next fire. */
    public void plan(Instant fire, Moment now) {
        backlog.plan(fireNamed(fire, now));
    }

    /** Holds or releases the task. While it is held a series' fires are skipped, and a lone fire waits. */
    public void hold(boolean hold, Moment now) {
        held = hold;
        if (hold) {
            backlog.advanceHeld(timeOf(now));
        }
    }

    /** Gives up every fire to come. Those that wait are skipped. */
    public void end() {
        backlog.skipWaiting();
        backlog.plan(Nanos.NEVER);
    }

    public Schedule schedule() {
        return schedule;
    }

    public TaskSettings settings() {
        return settings;
    }

    public boolean isRunning() {
        return activity != Activity.IDLE;
    }

    /** Says whether the schedule has had its last run. */
    public boolean isExhausted() {
        boolean finite = schedule instanceof Schedule.Once || schedule instanceof Schedule.Custom;
        return finite && begun && !isRunning() && backlog.first() == Nanos.NEVER;
    }

    /** Returns the instant of the oldest fire that waits, or {@link Nanos#NEVER}. */
    public long waitingSince(Moment now) {
        return backlog.waiting() == 0 ? Nanos.NEVER : wallOf(backlog.first(), now);
    }

    /** Returns the instant of the first fire that is not yet due, or {@link Nanos#NEVER}. */
    public long nextFire(Moment now) {
        return wallOf(backlog.next(), now);
    }

    private void advance(long time, long busySince, Moment now) {
        if (isRunning()) {
            advance(time, MissReason.OVERRUN, now);
        } else {
            advance(Math.min(time, busySince), MissReason.STALLED, now);
            advance(time, MissReason.STARVED, now);
        }
    }

    private void advance(long time, MissReason reason, Moment now) {
        if (held) {
            backlog.advanceHeld(time);
        } else if (backlog.first() <= time) {
            backlog.advance(time, reason, activity == Activity.FIRE_RUN, onWallClock() ? 0 : now.offset());
        }
    }

    /** Keeps a cron from falling silent after a long step back, at the price of repeating fires. */
    private void noticeStepBack(Moment now) {
        long step = Nanos.minus(offset, now.offset());
        offset = now.offset();
        if (begun && step > 0 && schedule instanceof Schedule.Cron cron && plansAnewAfter(step, cron.fires(), now)) {
            backlog.loseOldest(backlog.waiting(), MissReason.STALLED, 0);
            backlog.plan(cron.fires().after(now.wall()));
        }
    }

    private static boolean plansAnewAfter(long step, FireSeries fires, Moment now) {
        if (step >= LONG_STEP_BACK) {
            return true;
        }
        if (!fires.isPoller() || step <= SHORTEST_POLLER_STEP_BACK) {
            return false;
        }
        // The shorter of two gaps, since a poller that keeps to some hours has one long gap a day.
        long first = fires.after(now.wall());
        long second = fires.after(first);
        return step > Math.min(Nanos.minus(second, first), Nanos.minus(fires.after(second), second));
    }

    private long firstFire(Moment now, long delay) {
        if (schedule instanceof Schedule.Cron cron) {
            return cron.fires().after(Nanos.plus(now.wall(), delay));
        }
        if (schedule instanceof Schedule.Custom custom) {
            return fireNamed(custom.first(), now);
        }
        return schedule instanceof Schedule.None ? Nanos.NEVER : reachable(Nanos.plus(now.nanos(), delay));
    }

    /** An instant in the past means now, as in Spring. Else a trigger that lags would go before every other task. */
    private long fireNamed(Instant instant, Moment now) {
        named = Nanos.sinceEpoch(instant);
        return reachable(Math.max(now.nanos(), now.nanosAt(named)));
    }

    private WaitingFires backlogFrom(long first) {
        FireSeries series = null;
        if (schedule instanceof Schedule.Cron cron) {
            series = cron.fires();
        } else if (schedule instanceof Schedule.FixedRate) {
            series = new FixedRateSeries(first, interval());
        }
        Duration jitter = settings.jitter();
        FireArrivals arrivals =
                new FireArrivals(series, jitter == null ? 0 : Nanos.of(jitter), seed, onWallClock() ? 0 : firstOffset);
        return new WaitingFires(ledger, arrivals, settings.misfireFor(schedule), settings, first);
    }

    private long interval() {
        if (schedule instanceof Schedule.FixedRate rate) {
            return Nanos.of(rate.period());
        }
        return schedule instanceof Schedule.FixedDelay delay ? Nanos.of(delay.delay()) : 0;
    }

    private boolean onWallClock() {
        return schedule instanceof Schedule.Cron;
    }

    private long timeOf(Moment now) {
        return onWallClock() ? now.wall() : now.nanos();
    }

    private long wallOf(long fire, Moment now) {
        return onWallClock() ? fire : now.wallAt(fire);
    }

    /** A fire centuries away is still a fire, and must not read as the end of the task. */
    private static long reachable(long fire) {
        return Math.min(fire, Nanos.NEVER - 1);
    }
}
