package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Schedule.Stretch;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a schedule's fires have come, which wait, and which are lost. {@link Runs} builds runs on it.
 *
 * <p>Nothing happens between calls. {@link #settle} accounts for the time since the last one, and every other step
 * takes place at that moment. How often it is called changes no count, except that a fire not yet settled when the wall
 * clock is set back gets its chance again.
 *
 * <p>Fires are nanoseconds since the epoch. Those of a schedule that does not follow the wall clock are moved when it
 * steps. The fires that wait follow one another on the schedule, so the oldest and a count stand for any number.
 */
final class Timeline {

    /** The most fires that can wait on from an earlier schedule without following one another on the new one. */
    private static final int MOST_CARRIED = 1_000;

    /** What the task is doing. */
    enum Activity {
        IDLE,
        FIRE_RUN,
        MANUAL_RUN
    }

    /** A schedule with the time in which it was in force, and any one of its fires. */
    record Era(Schedule schedule, long since, long until, long anyFire) {}

    final TaskRecord record;

    /** Has the calendar of the settings. */
    Schedule schedule;

    TaskSettings settings;
    long seed;

    // The moment of the latest event.
    long nanos;
    long wall;
    long offset;

    /** The first fire that has not arrived. */
    long next = Nanos.NEVER;

    long oldest;
    long waiting;

    /** The fires that wait behind the oldest, for as far as the schedule would not give them. */
    @Nullable
    Deque<Long> carried;

    Activity activity = Activity.IDLE;
    /** Whether its fires are skipped. */
    boolean held;

    /** Whether they are kept instead, as in an outage. It is never both. */
    boolean isDeferred;

    boolean begun;

    /** Since when the schedule has been in force, and the one before it. */
    long since = Long.MIN_VALUE;

    @Nullable
    Era earlier;

    /** The fire of a one-time task that has yet to run, kept for a return from another schedule. */
    long onlyFire = Nanos.NEVER;

    /** The instant that a custom trigger last named, which it must hear again whatever the wall clock has done. */
    long named;

    private long lastFireLeftAt;
    private boolean awaitsTrigger;

    /** The latest fire to arrive, if the calendar skipped it. */
    private long lastSkipped = Nanos.NEVER;

    /** The calls that a watched scheduler has yet to make for fires that have been skipped. */
    private long callsToIgnore;

    /** Makes a timeline with no fire until {@link #begin}. The seed decides its jitter. */
    Timeline(Schedule schedule, TaskSettings settings, TaskRecord record, long seed, Moment now) {
        this.schedule = schedule.under(settings);
        this.settings = settings;
        this.record = record;
        this.seed = seed;
        this.nanos = now.nanos();
        this.wall = now.wall();
        this.offset = now.offset();
    }

    /** Returns a timeline that goes on from here in another record, where wall less monotonic time is as given. */
    Timeline fork(TaskRecord other, long otherOffset) {
        Moment now = new Moment(nanos + offset - otherOffset, wall, otherOffset, Moment.Stall.NONE);
        Timeline fork = new Timeline(schedule, settings, other, seed, now);
        fork.next = next;
        fork.oldest = oldest;
        fork.waiting = waiting;
        fork.carried = carried == null ? null : new ArrayDeque<>(carried);
        fork.activity = activity;
        fork.held = held;
        fork.isDeferred = isDeferred;
        fork.begun = begun;
        fork.onlyFire = onlyFire;
        fork.named = named;
        fork.since = since;
        other.due += waiting;
        other.waiting += waiting;
        return fork;
    }

    /** Plans the first fire. */
    void begin(Duration initialDelay) {
        begun = true;
        callsToIgnore = 0;
        plan(schedule.first(time(), Math.max(0, Nanos.of(initialDelay))));
        onlyFire = schedule.repeats() ? Nanos.NEVER : next;
        since = schedule.followsWallClock() ? since : next;
        excuseSilenceBeforeFirstFire();
    }

    void use(TaskSettings replacement) {
        settings = replacement;
        schedule = schedule.under(replacement);
    }

    /** Changes to a schedule that {@linkplain Schedule#continues continues} this one, so that a renewal keeps the rhythm. */
    void moveBounds(Schedule replacement) {
        boolean wasCutOff = begun && first() == Nanos.NEVER && activity != Activity.FIRE_RUN;
        schedule = replacement.under(settings);
        if (next != Nanos.NEVER || !begun) {
            next = schedule.within(next);
        } else if (schedule.namesFires() && since != Nanos.NEVER) {
            next = schedule.after(since, time());
        } else if (wasCutOff && schedule.interval() > 0) {
            plan(schedule.firstIfSetAt(time()));
            since = schedule.namesFires() ? next : since;
        } else if (wasCutOff && schedule.namesInstantAfter(time())) {
            begin(Duration.ZERO);
        }
    }

    /** Changes the schedule: fires that wait are skipped, and an interval passes before the next. */
    void follow(Schedule replacement, Effects out) {
        if (replacement.continues(schedule, time())) {
            moveBounds(replacement);
            return;
        }
        admitJittered(out);
        skipWaiting(out);
        switchTo(replacement);
    }

    /**
     * Changes from one schedule that names its fires to another, and keeps those that both name. If an outage has cost
     * each of them fires but none in common, the time has only moved, and the oldest is kept.
     */
    void carryOver(Schedule replacement, Effects out) {
        admitJittered(out);
        boolean wasDown = out.outageFrom != Nanos.NEVER;
        long count = waiting;
        long first = oldest;
        Schedule coming = replacement.under(settings);
        long[] kept = schedule.followsWallClock() && replacement.followsWallClock()
                ? waitingFires().filter(coming::isFire).toArray()
                : new long[0];
        boolean isInBounds = first >= coming.start() && first <= coming.end();
        if (kept.length == 0 && count > 0 && wasDown && isInBounds && coming.first(out.outageFrom, 0) <= time()) {
            kept = new long[] {first};
        }
        long[] both = kept;
        if (count > kept.length && wasDown) {
            Schedule old = schedule;
            LongSummaryStatistics lost = schedule.followsWallClock()
                    ? waitingFires()
                            .filter(fire -> Arrays.binarySearch(both, fire) < 0)
                            .summaryStatistics()
                    : LongStream.of(
                                    kept.length == 0 ? first : old.after(first),
                                    old.after(first, Math.min(next - 1, old.end()) - old.interval()))
                            .summaryStatistics();
            miss(lost.getMin(), lost.getMax(), count - kept.length, MissReason.DOWNTIME, out);
            out.log(new LogEntry.Warning(
                    wall,
                    lost.getMin(),
                    false,
                    "Task '%s' has missed %d fire(s) of its old schedule, %s, from %s on. Its new schedule, %s, does not name them."
                            .formatted(
                                    record.name,
                                    count - kept.length,
                                    old,
                                    Nanos.toInstant(lost.getMin()),
                                    replacement)));
        } else if (count > kept.length) {
            skip(wall, wall, count - kept.length, out);
        }
        stopWaiting(count);
        switchTo(replacement);
        if (kept.length > 0) {
            waitFor(kept, wasDown, out);
        }
    }

    /** Accounts for the time up to the moment, and finds the reason for each loss. */
    void settle(Moment now, boolean isDown, Effects out) {
        MovedFires moves = schedule.moves();
        if (moves != null && next != Nanos.NEVER) {
            next = moves.replan(next, wall);
        }
        moveTo(now, out);
        long time = time();
        if (first() > time || (!out.keepsOutageFires && admitAlone(time))) {
            return;
        }
        out.waitingSince = deadline();
        Driver.Outage outage = isDown ? Driver.Outage.ALWAYS : out.driver.outage();
        if (outage == null || outage.from() > time) {
            advanceWhileUp(time, now, out);
            return;
        }
        advanceWhileUp(outage.from(), now, out);
        use(Objects.requireNonNullElse(out.afterOutage, settings));
        long back = Math.min(time, outage.until());
        out.outageFrom = first() > back ? out.outageFrom : Math.min(out.outageFrom, out.eventBefore);
        advance(back, MissReason.DOWNTIME, out.keepsOutageFires, out);
        if (back < time) {
            advanceWhileUp(time, now, out);
        }
    }

    /** Lets time pass with no fire arriving. The next settling accounts for it. */
    void moveTo(Moment now, Effects out) {
        long step = Nanos.minus(now.offset(), offset);
        long before = time();
        nanos = now.nanos();
        wall = now.wall();
        offset = now.offset();
        if (step == 0 || !begun) {
            return;
        }
        onlyFire = moved(onlyFire, step);
        if (!schedule.followsWallClock()) {
            earlier = new Era(schedule, since, before, anyFire());
            next = next == schedule.start() ? next : schedule.within(moved(next, step));
            oldest = moved(oldest, step);
            since = first();
        } else if (schedule.plansAnewAfter(-step, wall)) {
            loseWaiting(MissReason.STALLED, out);
            next = schedule.first(wall, 0);
        }
    }

    /** Returns the monotonic time from which a fire may start, or {@link Nanos#NEVER}. */
    long deadline() {
        long fire = first();
        return startsNoFire() || activity != Activity.IDLE || fire == Nanos.NEVER
                ? Nanos.NEVER
                : Nanos.minus(arrivalOf(fire), offset);
    }

    /**
     * Returns the monotonic time at which the task must be looked at though no fire is due, or {@link Nanos#NEVER}: when
     * it ends, or when a calendar that has changed could want its next fire.
     */
    long nextLook() {
        if (schedule.dated == null || !begun) {
            return Nanos.NEVER;
        }
        MovedFires moves = held ? null : schedule.moves();
        long look = Nanos.NEVER;
        if (next == Nanos.NEVER && time() <= schedule.end()) {
            look = Nanos.plus(schedule.end(), 1);
        } else if (next != Nanos.NEVER && moves != null && schedule.hasCalendar()) {
            look = moves.nextChance(next, time());
        }
        return look == Nanos.NEVER ? look : Nanos.minus(look, offset);
    }

    /** Returns the instant that the cron named for a fire, which {@code skip-to} may have moved. */
    long nominalOf(long fire) {
        MovedFires moves = (earlier != null && fire <= earlier.until() ? earlier.schedule() : schedule).moves();
        return moves == null ? fire : moves.nominalOf(fire);
    }

    /** Returns a fire from which the others of a fixed rate follow, also after its last. */
    long anyFire() {
        return next != Nanos.NEVER ? next : since;
    }

    /** The time by which {@code skip-to} lengthens the wait for the next fire is no silence. */
    void excuseMovedFires() {
        MovedFires moves = waiting > 0 ? null : schedule.moves();
        long until = moves == null ? Nanos.NEVER : nextOrEnd();
        if (moves != null && until != Nanos.NEVER) {
            record.excuseSilence(nanos, Nanos.plus(nanos, moves.addedWait(time(), until)));
        }
    }

    /** Says whether a fire may start. One that waits may not if the wall clock has been set back since it came. */
    boolean hasDueFire() {
        return !startsNoFire() && activity == Activity.IDLE && waiting > 0 && lateness() >= 0;
    }

    boolean startsNoFire() {
        return held || isDeferred;
    }

    /** Returns the instant of the oldest fire that waits. */
    long due() {
        return schedule.trigger() != null ? named : oldest;
    }

    /** Returns the nanoseconds since that fire arrived, so without its jitter. */
    long lateness() {
        return time() - arrivalOf(oldest);
    }

    /** Puts the fires that wait to the calendar again, since it may have changed its mind while they did. */
    void askCalendarAgain(Effects out) {
        while (schedule.hasCalendar() && hasDueFire() && schedule.skips(due())) {
            skipOldest(true, out);
        }
    }

    /**
     * Another scheduler has fired, and this says whether a fire is to run. If none waits, it is the next if that is near
     * and else a new one, unless the call is for a fire that has been skipped already.
     */
    boolean admitObserved(Effects out) {
        boolean named = schedule.namesFires();
        boolean wasWaiting = waiting > 0;
        boolean isIgnored = !wasWaiting && callsToIgnore > 0;
        callsToIgnore = schedule.followsWallClock() ? 0 : callsToIgnore - (isIgnored ? 1 : 0);
        if (!wasWaiting) {
            long time = time();
            boolean isNext = next != Nanos.NEVER && (!named || next - time < Nanos.SECOND);
            if (isIgnored || (named && held && !isNext)) {
                return false;
            }
            this.named = isNext ? this.named : wall;
            long fire = isNext ? next : time;
            next = isNext ? schedule.after(fire) : next;
            record.due++;
            startWaiting(fire, 1);
        }
        boolean byCalendar = !(named && wasWaiting) && schedule.skips(due());
        if (held || byCalendar) {
            skipOldest(byCalendar, out);
            return false;
        }
        return true;
    }

    void startFire(Effects out) {
        removeOldest(1, oldest, out);
        record.started++;
        if (record.stretch != null) {
            record.stretch = null;
        }
        fireLeft(wall);
        activity = Activity.FIRE_RUN;
    }

    void skipOldest(boolean byCalendar, Effects out) {
        long fire = oldest;
        removeOldest(1, fire, out);
        skip(fire, fire, 1, out);
        if (byCalendar) {
            warnIfNotMoved(fire, 1, out);
        }
        fireLeft(wall);
        planAfterDelay(time());
        if (byCalendar && waiting == 0) {
            excuseSilenceFrom(fire, fire);
        }
    }

    void finishRun() {
        if (activity == Activity.FIRE_RUN) {
            planAfterDelay(time());
        }
        activity = Activity.IDLE;
    }

    /** Returns what a custom trigger must be asked, if anything. It is asked once a fire, after the run. */
    Effects.@Nullable TriggerQuestion question() {
        Schedule.Trigger trigger = awaitsTrigger && activity != Activity.FIRE_RUN ? schedule.trigger() : null;
        return trigger == null
                ? null
                : new Effects.TriggerQuestion(trigger, Nanos.toInstant(named), Nanos.toInstant(lastFireLeftAt));
    }

    /** Takes a custom trigger's answer, unless the schedule has changed since the question. */
    void answerTrigger(@Nullable Instant fire) {
        if (awaitsTrigger) {
            awaitsTrigger = false;
            plan(fire == null ? Nanos.NEVER : schedule.within(Moment.reachable(Nanos.sinceEpoch(fire))));
            if (lastSkipped != Nanos.NEVER) {
                excuseSilenceFrom(lastSkipped, lastSkipped);
            }
        }
    }

    /** Holds or releases the task. While it is held, fires that are named in advance are skipped, and a lone one waits. */
    void hold(boolean hold, Effects out) {
        held = hold;
        if (hold && schedule.namesFires()) {
            ignoreCalls(waiting, out);
            skipWaiting(out);
        }
    }

    /** Gives up every fire to come. Those that wait are skipped. */
    void end(Effects out) {
        awaitsTrigger = false;
        skipWaiting(out);
        next = Nanos.NEVER;
    }

    void loseWaiting(MissReason reason, Effects out) {
        lose(waiting, Nanos.NEVER - 1, reason, out);
    }

    /** Says whether the schedule has had its last run. */
    boolean isExhausted() {
        return first() == Nanos.NEVER
                && begun
                && activity == Activity.IDLE
                && !awaitsTrigger
                && (!schedule.repeats() || schedule.trigger() != null || isPastItsEnd());
    }

    /** Says whether a cron, rate or delay has passed its {@code ends}. */
    boolean isPastItsEnd() {
        return schedule.dated != null && time() > schedule.end() && (schedule.namesFires() || schedule.interval() > 0);
    }

    /** Returns the oldest fire that waits, or else the next. */
    long first() {
        return waiting > 0 ? oldest : next;
    }

    /** Returns the present on the clock that the schedule keeps to. */
    long time() {
        return schedule.followsWallClock() ? wall : Nanos.plus(nanos, offset);
    }

    /** Deals with the usual case, in which an idle task's fire has come and no other, and says whether that was all. */
    private boolean admitAlone(long time) {
        if (waiting > 0
                || held
                || activity != Activity.IDLE
                || schedule.hasCalendar()
                || settings.misfire() == Misfire.DROP) {
            return false;
        }
        long following = schedule.after(next);
        if (following <= time || arrivalOf(next) > time) {
            return false;
        }
        record.due++;
        startWaiting(next, 1);
        next = following;
        return true;
    }

    /** A fire is due once its instant has passed, so a change of schedule must account for one that jitter still delays. */
    void admitJittered(Effects out) {
        if (next <= time() && settings.jitter() != null) {
            arrive(new Stretch(1, next, schedule.skips(next)), Misfire.CATCH_UP, MissReason.STALLED, out);
        }
    }

    private void advanceWhileUp(long time, Moment now, Effects out) {
        if (isDeferred) {
            advance(time, MissReason.DOWNTIME, out);
            return;
        }
        boolean onWall = schedule.followsWallClock();
        Moment.Stall stall = now.stall();
        long busySince = activity != Activity.IDLE || held ? Long.MIN_VALUE : out.driver.busySince(nanos);
        long busy = onWall ? now.wallBackAt(busySince) : Nanos.plus(busySince, offset);
        advanceWithThreads(
                Math.min(time, onWall ? stall.fromWall() : Nanos.plus(stall.fromNanos(), offset)), busy, out);
        advance(Math.min(time, onWall ? stall.toWall() : Nanos.plus(stall.toNanos(), offset)), MissReason.STALLED, out);
        advanceWithThreads(time, busy, out);
    }

    private void advanceWithThreads(long time, long busySince, Effects out) {
        if (activity != Activity.IDLE) {
            advance(time, MissReason.OVERRUN, out);
        } else {
            advance(Math.min(time, busySince), MissReason.STALLED, out);
            advance(time, MissReason.STARVED, out);
        }
    }

    private void advance(long time, MissReason reason, Effects out) {
        advance(time, reason, false, out);
    }

    /**
     * Lets fires arrive up to the time, and enters those that the calendar skips or the misfire policy loses.
     *
     * @param keepsAll whether a new schedule is to judge them instead of the policy
     */
    private void advance(long time, MissReason reason, boolean keepsAll, Effects out) {
        if (first() > time) {
            return;
        }
        Misfire policy = keepsAll || !schedule.namesFires() ? Misfire.CATCH_UP : settings.misfireFor(schedule);
        // The one fire that may run late is not among those that are counted as lost.
        long countable = Nanos.plus(schedule.mostCounted(), policy == Misfire.FIRE_ONCE && waiting == 0 ? 1 : 0);
        boolean awaitsCall = out.driver.onlyWatches() && reason != MissReason.DOWNTIME;
        while (countable > 0 && hasArrived(next, time)) {
            Stretch stretch = arrivedBy(next, time, countable, awaitsCall);
            countable -= stretch.count();
            arrive(stretch, policy, reason, out);
        }
        boolean keepsAny = policy == Misfire.CATCH_UP && mostWaiting(reason) == Long.MAX_VALUE && !held && !keepsAll;
        if (hasArrived(next, time) && !keepsAny) {
            if (policy != Misfire.FIRE_ONCE && !keepsAll) {
                loseWaiting(reason, out);
            }
            record.missedIsLowerBound |= !held;
            next = schedule.namesFires() ? schedule.after(next, time) : time;
        }
        if (!keepsAll && schedule.namesFires()) {
            loseByPolicy(time, reason, out);
        }
    }

    private void arrive(Stretch stretch, Misfire policy, MissReason reason, Effects out) {
        long first = next;
        long count = stretch.count();
        next = schedule.after(stretch.last());
        record.due += count;
        lastSkipped = Nanos.NEVER;
        if (schedule.namesFires() && (stretch.skipped() || held)) {
            ignoreCalls(count, out);
        }
        if (stretch.skipped()) {
            skip(first, stretch.last(), count, out);
            warnIfNotMoved(first, count, out);
            fireLeft(first);
            planAfterDelay(arrivalOf(first));
            excuseSilenceFrom(first, stretch.last());
        } else if (held && schedule.namesFires()) {
            skip(first, stretch.last(), count, out);
        } else if (policy != Misfire.FIRE_ONCE) {
            if (waiting == 1 && schedule.namesFires()) {
                // The one that waits may have come under fire-once, which lost those behind it.
                carried = keptFrom(schedule.after(first, oldest)) == first ? null : new ArrayDeque<>(List.of(first));
            }
            startWaiting(first, count);
        } else if (waiting > 0 || (activity == Activity.FIRE_RUN && reason != MissReason.DOWNTIME)) {
            // A fire's own run leaves no place to wait in. In an outage no run goes on.
            miss(first, stretch.last(), count, reason, out);
        } else {
            startWaiting(first, 1);
            if (count > 1) {
                miss(schedule.after(first), stretch.last(), count - 1, reason, out);
            }
        }
    }

    /** Spring calls for every fire of a fixed rate. For a cron it has one call planned, and none during the run. */
    private void ignoreCalls(long fires, Effects out) {
        if (out.driver.onlyWatches() && !(schedule.followsWallClock() && activity == Activity.FIRE_RUN)) {
            callsToIgnore += fires;
        }
    }

    private void loseByPolicy(long time, MissReason reason, Effects out) {
        Misfire policy = settings.misfireFor(schedule);
        if (policy == Misfire.DROP) {
            lose(waiting, Nanos.minus(Nanos.minus(time, Nanos.of(settings.grace())), 1), reason, out);
        } else if (policy == Misfire.CATCH_UP) {
            lose(waiting - mostWaiting(reason), Nanos.NEVER - 1, reason, out);
        }
    }

    /** After an outage a fixed rate keeps only its latest fire, unless it was told to catch up. */
    private long mostWaiting(MissReason reason) {
        if (reason == MissReason.DOWNTIME && settings.misfire() == null) {
            return 1;
        }
        Integer limit = settings.catchUpLimit();
        return limit == null ? Long.MAX_VALUE : Math.max(1, limit);
    }

    /** Loses at most so many of the oldest fires that wait, of those that had arrived by the time. */
    private void lose(long most, long time, MissReason reason, Effects out) {
        for (long left = most; left > 0 && waiting > 0 && hasArrived(oldest, time); ) {
            long first = oldest;
            Stretch lost = arrivedBy(first, time, carried != null ? 1 : Math.min(left, waiting), false);
            left -= lost.count();
            removeOldest(lost.count(), lost.last(), out);
            miss(first, lost.last(), lost.count(), reason, out);
        }
    }

    private boolean hasArrived(long fire, long time) {
        return fire <= time && arrivalOf(fire) <= time;
    }

    /** A lone fire on another scheduler is put to the calendar when that calls, since only then is it known to be over. */
    private Stretch arrivedBy(long first, long time, long most, boolean awaitsCall) {
        if (!schedule.namesFires()) {
            return new Stretch(1, first, !awaitsCall && schedule.skips(schedule.trigger() != null ? named : first));
        }
        Stretch due = schedule.stretch(first, time, most);
        return arrivalOf(due.last()) <= time ? due : schedule.stretch(first, due.last() - 1, most);
    }

    /**
     * Returns a fire's instant plus its jitter. That is a function of the seed and the fire, so a forecast sees what will
     * happen, and is less than the gap to the next fire, so fires arrive in order.
     */
    private long arrivalOf(long fire) {
        Duration jitter = settings.jitter();
        if (jitter == null || fire == Nanos.NEVER) {
            return fire;
        }
        long room = Math.min(Nanos.of(jitter), Nanos.minus(schedule.after(fire), fire));
        return Moment.reachable(Nanos.plus(fire, new SplittableRandom(seed ^ fire).nextLong(room)));
    }

    private void startWaiting(long first, long count) {
        oldest = waiting > 0 ? oldest : first;
        waiting += count;
        record.waiting += count;
    }

    private void stopWaiting(long count) {
        waiting -= count;
        record.waiting -= count;
        if (waiting == 0 && carried != null) {
            carried = null;
        }
    }

    /** Has fires of an earlier schedule wait, as far as the misfire policy allows. */
    private void waitFor(long[] fires, boolean wasDown, Effects out) {
        MissReason whileUp = activity == Activity.IDLE ? MissReason.STARVED : MissReason.OVERRUN;
        MissReason reason = wasDown ? MissReason.DOWNTIME : whileUp;
        if (settings.misfireFor(schedule) == Misfire.FIRE_ONCE) {
            startWaiting(fires[0], 1);
            if (fires.length > 1) {
                miss(fires[1], fires[fires.length - 1], fires.length - 1, reason, out);
            }
            return;
        }
        // The next fire closes the list, and those at its end that the schedule gives in turn need no place in it.
        long[] all =
                LongStream.concat(Arrays.stream(fires), LongStream.of(next)).toArray();
        int end = all.length;
        while (end > 1 && keptFrom(schedule.after(anyFire(), all[end - 2])) == all[end - 1]) {
            end--;
        }
        int start = Math.max(0, end - 1 - MOST_CARRIED);
        if (start > 0) {
            miss(all[0], all[start - 1], start, reason, out);
        }
        startWaiting(all[start], fires.length - start);
        carried = end - start > 1
                ? new ArrayDeque<>(Arrays.stream(all, start + 1, end).boxed().toList())
                : null;
        loseByPolicy(time(), reason, out);
    }

    private LongStream waitingFires() {
        Iterator<Long> listed = carried == null ? Collections.emptyIterator() : carried.iterator();
        return LongStream.iterate(
                        oldest, fire -> keptFrom(listed.hasNext() ? listed.next() : schedule.after(anyFire(), fire)))
                .limit(waiting);
    }

    /** Takes fires that follow one another out of those that wait. */
    private void removeOldest(long count, long last, Effects out) {
        stopWaiting(count);
        if (waiting == 0) {
            return;
        }
        Long listed = carried == null ? null : carried.poll();
        carried = carried == null || carried.isEmpty() ? null : carried;
        oldest = keptFrom(listed != null ? listed : schedule.after(anyFire(), last));
        if (oldest >= next) {
            // The calendar has come to skip the fires that are left.
            skipWaiting(out);
        }
    }

    /** Returns the first fire from this one on that the calendar keeps, or the next to arrive. */
    private long keptFrom(long fire) {
        long kept = fire;
        while (kept < next && schedule.skips(kept)) {
            kept = schedule.after(kept);
        }
        return kept;
    }

    private void skipWaiting(Effects out) {
        long count = waiting;
        if (count > 0) {
            stopWaiting(count);
            skip(wall, wall, count, out);
        }
    }

    private void skip(long first, long last, long count, Effects out) {
        record.skipped += count;
        out.log(new LogEntry.Skipped(wall, count, first, last));
    }

    private void miss(long first, long last, long count, MissReason reason, Effects out) {
        record.countMissed(reason, count);
        List<String> blockers = reason == MissReason.STARVED ? out.driver.blockers(out.waitingSince, nanos) : List.of();
        Miss stretch = record.extendStretch(first, last, count, reason, blockers);
        out.log(new LogEntry.Missed(wall, count, first, last, stretch, schedule.followsWallClock()));
    }

    /** The time from a fire that the calendar skips to the next fire is no silence. */
    private void excuseSilenceFrom(long first, long last) {
        lastSkipped = last;
        long until = nextOrEnd();
        record.excuseSilence(Nanos.minus(first, offset), Nanos.minus(until == Nanos.NEVER ? last : until, offset));
    }

    /** Returns what the task waits for: its next fire, or after the last its {@code ends}. */
    private long nextOrEnd() {
        boolean hadLastFire = next == Nanos.NEVER
                && schedule.repeats()
                && schedule.trigger() == null
                && schedule.after(anyFire(), time()) == Nanos.NEVER;
        return hadLastFire ? schedule.end() : next;
    }

    private void switchTo(Schedule replacement) {
        if (begun) {
            earlier = new Era(schedule, since, time(), anyFire());
        }
        if (lastSkipped != Nanos.NEVER || record.silenceCountedUntil > nanos) {
            lastSkipped = Nanos.NEVER;
            record.excuseSilence(nanos, nanos);
        }
        schedule = replacement.under(settings);
        awaitsTrigger = false;
        if (!begun || (schedule.delayAfterRun() > 0 && activity == Activity.FIRE_RUN)) {
            next = Nanos.NEVER;
        } else if (schedule.repeats()) {
            plan(schedule.firstIfSetAt(time()));
        } else {
            next = onlyFire;
        }
        since = begun ? (schedule.namesFires() && next != Nanos.NEVER ? next : time()) : since;
        excuseSilenceBeforeFirstFire();
    }

    private void excuseSilenceBeforeFirstFire() {
        if (schedule.dated != null && schedule.start() > time()) {
            record.excuseSilence(nanos, Nanos.minus(movedPastStart(), offset));
        } else {
            excuseMovedFires();
        }
    }

    /** Returns the start, put off by as much as {@code skip-to} puts off the first fire. */
    private long movedPastStart() {
        MovedFires moves = next == Nanos.NEVER ? null : schedule.moves();
        return Nanos.plus(schedule.start(), moves == null ? 0 : moves.addedWait(schedule.start() - 1, next));
    }

    private void warnIfNotMoved(long first, long count, Effects out) {
        if (schedule.moves() != null) {
            out.log(new LogEntry.Warning(
                    wall,
                    first,
                    false,
                    ("Task '%s' has skipped %d fire(s) from %s on that skip-to could not move. Its calendar leaves no day"
                                    + " within %d, or changed when that day had passed.")
                            .formatted(record.name, count, Nanos.toInstant(first), MovedFires.MOST_DAYS)));
        }
    }

    /** An instant in the past means now, as in Spring. Else a trigger that lags would go before every other task. */
    private void plan(long fire) {
        named = fire;
        next = Math.max(fire, time());
    }

    private void fireLeft(long time) {
        lastFireLeftAt = time;
        awaitsTrigger = schedule.trigger() != null;
        onlyFire = schedule.repeats() ? onlyFire : Nanos.NEVER;
    }

    private void planAfterDelay(long from) {
        long delay = schedule.delayAfterRun();
        if (delay > 0) {
            next = schedule.within(Moment.reachable(Nanos.plus(from, delay)));
        }
    }

    private static long moved(long fire, long step) {
        return fire == Nanos.NEVER ? fire : Moment.reachable(Nanos.plus(fire, step));
    }
}
