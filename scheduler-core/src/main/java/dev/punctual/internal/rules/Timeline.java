package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Moment.Stall;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which of a schedule's fires have come, which wait, and which are lost. {@link TaskState} builds runs on it.
 *
 * <p>Nothing happens between calls. {@code settle} accounts for the time since the last one, and every other step takes
 * place at that moment. How often it is called changes no count, except that a fire not yet settled when the wall clock
 * is set back gets its chance again. A cron keeps its fires on the wall clock, and every other schedule on the
 * monotonic one. Not thread-safe.
 */
final class Timeline {

    /** What the task is doing. */
    enum Activity {
        IDLE,
        FIRE_RUN,
        MANUAL_RUN
    }

    private final TaskRecord record;
    private long seed;
    private TaskSettings settings;
    private Schedule schedule;
    private Moment now;
    private WaitingFires fires;
    private Activity activity = Activity.IDLE;
    private boolean held;
    private boolean begun;
    private boolean awaitsTrigger;

    /** The clocks' offset when the timeline began. */
    private long firstOffset;

    /** The fire of a one-time task that has yet to run, kept for a return from another schedule. */
    private long onlyFire = Nanos.NEVER;

    /** The instant that a custom trigger last named, which it must hear again whatever the wall clock has done. */
    private long named;

    /** Makes a timeline with no fire until {@link #begin}. The seed decides its jitter. */
    Timeline(Schedule schedule, TaskSettings settings, TaskRecord record, long seed, Moment now) {
        this.schedule = schedule;
        this.settings = settings;
        this.record = record;
        this.seed = seed;
        this.now = now;
        this.fires = firesFrom(Nanos.NEVER);
    }

    TimelinePosition position() {
        long only = schedule instanceof Schedule.Once ? Nanos.NEVER : now.wallAt(onlyFire);
        return new TimelinePosition(wallOf(fires.next()), wallOf(fires.first()), fires.waiting(), activity, held, only);
    }

    /** Goes on from a position. The record's ledger must count its waiting fires already. */
    void restore(TimelinePosition position) {
        fires = firesFrom(fireAt(position.next()));
        fires.restore(fireAt(position.oldestWaiting()), position.waiting());
        activity = position.activity();
        held = position.held();
        onlyFire = schedule instanceof Schedule.Once ? fires.first() : now.nanosAt(position.onlyFire());
        named = wallOf(fires.first());
        begun = true;
    }

    /** Returns a timeline that goes on from here by itself, in another record. */
    Timeline fork(TaskRecord other) {
        Timeline fork = new Timeline(schedule, settings, other, seed, now);
        fork.firstOffset = firstOffset;
        fork.restore(position());
        other.ledger.arrive(fires.waiting());
        return fork;
    }

    /** Plans the first fire. */
    void begin(Duration initialDelay) {
        begun = true;
        firstOffset = now.offset();
        fires = firesFrom(firstFire(Math.max(0, Nanos.of(initialDelay))));
        onlyFire = schedule instanceof Schedule.Once ? fires.next() : Nanos.NEVER;
    }

    /** Changes the schedule: fires that wait are skipped, and an interval passes before the next. */
    void follow(Schedule replacement) {
        fires.skipWaiting();
        schedule = replacement;
        awaitsTrigger = false;
        if (!begun || (schedule instanceof Schedule.FixedDelay && activity == Activity.FIRE_RUN)) {
            fires = firesFrom(Nanos.NEVER);
        } else {
            fires = firesFrom(schedule instanceof Schedule.Once ? onlyFire : firstFire(schedule.interval()));
        }
    }

    /** Changes the settings, and keeps the fires. */
    void use(TaskSettings replacement) {
        settings = replacement;
        WaitingFires kept = firesFrom(fires.next());
        kept.restore(fires.first(), fires.waiting());
        fires = kept;
    }

    void reseed(long replacement) {
        seed = replacement;
        use(settings);
    }

    void loseWaiting(MissReason reason) {
        fires.loseOldest(fires.waiting(), reason, toWall());
    }

    /** Accounts for the time up to the moment, and finds the reason for each loss. */
    void settle(Moment moment, Contention contention) {
        moveTo(moment);
        long time = time();
        if (fires.first() > time || (!held && !isRunning() && fires.admitAlone(time))) {
            return;
        }
        Stall stall = now.stall();
        long busy = onWallClock() ? now.wallBackAt(contention.busySince()) : contention.busySince();
        advance(Math.min(time, onWallClock() ? stall.fromWall() : stall.fromNanos()), busy);
        advance(Math.min(time, onWallClock() ? stall.toWall() : stall.toNanos()), MissReason.STALLED);
        advance(time, busy);
    }

    /** Accounts for a time in which no process could run the task. No run goes on in it, so none overruns. */
    void settleAsDowntime(Moment moment) {
        moveTo(moment);
        if (held) {
            fires.advanceHeld(time(), toWall());
        } else {
            fires.advanceInDowntime(time(), settings.misfire() != null, toWall());
        }
    }

    /** Lets time pass with no fire arriving. The next settling accounts for it. */
    void moveTo(Moment moment) {
        long stepBack = Nanos.minus(now.offset(), moment.offset());
        now = moment;
        if (begun
                && stepBack > 0
                && schedule instanceof Schedule.Cron cron
                && ClockStepRule.plansAnew(stepBack, cron.fires(), now.wall())) {
            loseWaiting(MissReason.STALLED);
            fires.plan(cron.fires().after(now.wall()));
        }
    }

    /** Returns the monotonic time from which a fire may start, or {@link Nanos#NEVER}. */
    long deadline() {
        if (held || isRunning()) {
            return Nanos.NEVER;
        }
        return onWallClock() ? now.nanosAt(fires.firstArrival()) : fires.firstArrival();
    }

    /** Says whether a fire may start. One that waits may not if the wall clock has been set back since it came. */
    boolean hasDueFire() {
        return !held && !isRunning() && fires.waiting() > 0 && lateness() >= 0;
    }

    /** Returns the instant of the oldest fire that waits. */
    long due() {
        return schedule instanceof Schedule.Custom ? named : wallOf(fires.first());
    }

    /** Returns the nanoseconds since that fire arrived, so without its jitter. */
    long lateness() {
        return time() - fires.firstArrival();
    }

    /** Makes sure that a fire waits, since another scheduler has fired. It is the next if that is near, else a new one. */
    void admitObserved() {
        boolean alone = !(schedule instanceof Schedule.Cron || schedule instanceof Schedule.FixedRate);
        if (fires.waiting() == 0 && (alone || !held)) {
            boolean isNext = fires.next() != Nanos.NEVER && (alone || fires.next() - time() < Nanos.SECOND);
            named = isNext ? named : now.wall();
            fires.admitEarly(isNext ? fires.next() : time());
        }
    }

    void startFire() {
        fires.start();
        fireLeft();
        activity = Activity.FIRE_RUN;
    }

    void skipFire() {
        fireLeft();
        planAfterDelay();
        fires.skipOldest();
    }

    void startManual() {
        activity = Activity.MANUAL_RUN;
    }

    void finishRun() {
        if (activity == Activity.FIRE_RUN) {
            planAfterDelay();
        }
        activity = Activity.IDLE;
    }

    /** Says whether a custom trigger must be asked for the next fire. It is asked once a fire, after the run. */
    boolean awaitsTrigger() {
        return awaitsTrigger && activity != Activity.FIRE_RUN;
    }

    /** Takes a custom trigger's answer, unless the schedule has changed since the question. */
    void answerTrigger(@Nullable Instant fire) {
        if (awaitsTrigger) {
            fires.plan(fire == null ? Nanos.NEVER : fireNamed(fire));
            awaitsTrigger = false;
        }
    }

    /** Holds or releases the task. While it is held a series' fires are skipped, and a lone fire waits. */
    void hold(boolean hold) {
        if (hold != held) {
            held = hold;
            if (hold) {
                fires.advanceHeld(time(), toWall());
            }
        }
    }

    /** Gives up every fire to come. Those that wait are skipped. */
    void end() {
        awaitsTrigger = false;
        fires.plan(Nanos.NEVER);
        fires.skipWaiting();
    }

    Schedule schedule() {
        return schedule;
    }

    TaskSettings settings() {
        return settings;
    }

    Moment now() {
        return now;
    }

    boolean hasBegun() {
        return begun;
    }

    boolean isHeld() {
        return held;
    }

    /** Says whether the schedule has had its last run. */
    boolean isExhausted() {
        boolean finite = schedule instanceof Schedule.Once || schedule instanceof Schedule.Custom;
        return finite && begun && !isRunning() && !awaitsTrigger && fires.first() == Nanos.NEVER;
    }

    /** Returns the instant of the oldest fire that waits, or {@link Nanos#NEVER}. */
    long waitingSince() {
        return fires.waiting() == 0 ? Nanos.NEVER : wallOf(fires.first());
    }

    /** Returns the instant of the first fire that is not yet due, or {@link Nanos#NEVER}. */
    long nextFire() {
        return wallOf(fires.next());
    }

    private boolean isRunning() {
        return activity != Activity.IDLE;
    }

    private void fireLeft() {
        awaitsTrigger = schedule instanceof Schedule.Custom;
        onlyFire = schedule instanceof Schedule.Once ? Nanos.NEVER : onlyFire;
    }

    private void planAfterDelay() {
        if (schedule instanceof Schedule.FixedDelay) {
            fires.plan(firstFire(schedule.interval()));
        }
    }

    private void advance(long time, long busySince) {
        if (isRunning()) {
            advance(time, MissReason.OVERRUN);
        } else {
            advance(Math.min(time, busySince), MissReason.STALLED);
            advance(time, MissReason.STARVED);
        }
    }

    private void advance(long time, MissReason reason) {
        if (held) {
            fires.advanceHeld(time, toWall());
        } else if (fires.first() <= time) {
            fires.advance(time, reason, activity == Activity.FIRE_RUN, toWall());
        }
    }

    private long firstFire(long delay) {
        Instant given = schedule instanceof Schedule.Once once ? once.at() : null;
        if (schedule instanceof Schedule.Cron cron) {
            return cron.fires().after(Nanos.plus(now.wall(), delay));
        } else if (given != null || schedule instanceof Schedule.Custom) {
            return fireNamed(given != null ? given : ((Schedule.Custom) schedule).first());
        }
        return schedule instanceof Schedule.None ? Nanos.NEVER : Moment.reachable(Nanos.plus(now.nanos(), delay));
    }

    /** An instant in the past means now, as in Spring. Else a trigger that lags would go before every other task. */
    private long fireNamed(Instant instant) {
        named = Nanos.sinceEpoch(instant);
        return Moment.reachable(Math.max(now.nanos(), now.nanosAt(named)));
    }

    private WaitingFires firesFrom(long first) {
        FireArrivals arrivals =
                FireArrivals.of(schedule, first, settings.jitter(), seed, onWallClock() ? 0 : firstOffset);
        return new WaitingFires(record, arrivals, settings.misfireFor(schedule), settings, first);
    }

    private boolean onWallClock() {
        return schedule instanceof Schedule.Cron;
    }

    private long time() {
        return onWallClock() ? now.wall() : now.nanos();
    }

    private long toWall() {
        return onWallClock() ? 0 : now.offset();
    }

    private long wallOf(long fire) {
        return onWallClock() ? fire : now.wallAt(fire);
    }

    private long fireAt(long wall) {
        return onWallClock() ? wall : now.nanosAt(wall);
    }
}
