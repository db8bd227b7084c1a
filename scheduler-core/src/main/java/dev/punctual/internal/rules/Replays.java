package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Timeline.Era;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds the past fires that a replay names: exactly those that were due then, or a refusal that says why not. */
final class Replays {

    static final int MOST_WAITING = 1_000;

    /** A fixed rate's fires fall between milliseconds, to which a browser or a log line cuts them. */
    private static final long CUT_OFF = Nanos.SECOND / 1_000 - 1;

    private Replays() {}

    /**
     * Returns the fires in order. The calendar thins a range, but not one fire that is named outright.
     *
     * @throws IllegalArgumentException if they are not past fires, cannot be known, or are too many
     */
    static List<Long> firesOf(TaskAction replay, Timeline timeline, int waiting) {
        Instant due = Objects.requireNonNull(replay.due());
        Instant until = Objects.requireNonNullElse(replay.until(), due);
        if (until.isBefore(due)) {
            throw new IllegalArgumentException("'until' (" + until + ") is before 'due' (" + due + ")");
        }
        if (until.isAfter(Nanos.toInstant(timeline.wall))) {
            throw new IllegalArgumentException("Only past fires can be replayed, and " + until + " is in the future");
        }
        if (due.isBefore(Instant.EPOCH)) {
            throw new IllegalArgumentException("Only fires since 1970 can be replayed, and " + due + " is earlier");
        }
        long first = Nanos.sinceEpoch(due);
        long last = Nanos.sinceEpoch(until);
        List<Era> eras = erasOf(first, last, timeline);
        List<Long> fires = first == last ? List.of(named(first, eras.get(0))) : inRange(first, last, eras, timeline);
        if (fires.size() + waiting > MOST_WAITING) {
            throw new IllegalArgumentException("At most 1,000 fires can wait to be replayed"
                    + (waiting == 0 ? "" : ", and " + waiting + " wait already") + ". Ask for a shorter range");
        }
        return fires;
    }

    /** Returns the schedules that were in force in the range, of which two are remembered. */
    private static List<Era> erasOf(long first, long last, Timeline timeline) {
        Era present = new Era(timeline.schedule, timeline.since, Nanos.NEVER, timeline.anyFire());
        Era stored = timeline.earlier;
        Era earlier = stored == null
                ? null
                : new Era(stored.schedule().under(timeline.settings), stored.since(), stored.until(), stored.anyFire());
        if (earlier != null && first > earlier.until()) {
            return List.of(present);
        }
        Era oldest = earlier == null ? present : earlier;
        if (oldest.schedule().namesFires() && Nanos.plus(first, CUT_OFF) < oldest.since()) {
            throw new IllegalArgumentException(
                    "The fires of task '%s' are known only from %s on, when %s began. %s is earlier"
                            .formatted(
                                    timeline.record.name,
                                    Nanos.toInstant(oldest.since()),
                                    oldest.schedule(),
                                    Nanos.toInstant(first)));
        }
        return earlier == null || last <= earlier.until() ? List.of(oldest) : List.of(earlier, present);
    }

    private static long named(long instant, Era era) {
        if (!era.schedule().namesFires()) {
            return instant;
        }
        long fire = firstFrom(instant, era);
        if (fire - instant > slack(era) || fire > era.until()) {
            throw noFire(instant, fire, era);
        }
        return fire;
    }

    private static List<Long> inRange(long first, long last, List<Era> eras, Timeline timeline) {
        List<Long> fires = new ArrayList<>();
        for (Era era : eras) {
            Schedule schedule = era.schedule();
            if (!schedule.namesFires()) {
                throw new IllegalArgumentException(
                        "Only a cron or a fixed rate names a range of fires, and the schedule "
                                + (era.until() == Nanos.NEVER ? "is " : "was ") + schedule + ". Leave out 'until'");
            }
            long fire = firstFrom(first, era);
            if (schedule.followsWallClock() && era.equals(eras.get(0)) && fire != first) {
                throw noFire(first, fire, era);
            }
            long end = Math.min(Math.min(era.until(), timeline.wall), last + slack(era));
            if (schedule.hasCalendar()
                    && schedule.count(fire, end, 0, Schedule.MOST_COUNTED) == Schedule.MOST_COUNTED) {
                throw new IllegalArgumentException("The range holds a million fires or more. Ask for a shorter one");
            }
            schedule.from(fire)
                    .takeWhile(next -> next <= end)
                    .filter(next -> !schedule.skips(next))
                    .limit(MOST_WAITING + 1L)
                    .forEach(fires::add);
        }
        if (fires.isEmpty()) {
            throw new IllegalArgumentException("No fire was due from %s to %s%s"
                    .formatted(
                            Nanos.toInstant(first),
                            Nanos.toInstant(last),
                            timeline.schedule.hasCalendar()
                                    ? " that skip-when keeps. To run one that it skips, name it alone"
                                    : ""));
        }
        return fires;
    }

    private static long firstFrom(long instant, Era era) {
        return era.schedule().after(era.anyFire(), Math.max(instant, era.since()) - 1);
    }

    private static long slack(Era era) {
        return era.schedule().followsWallClock()
                ? 0
                : Math.min(CUT_OFF, era.schedule().interval() - 1);
    }

    private static IllegalArgumentException noFire(long instant, long next, Era era) {
        return new IllegalArgumentException(Nanos.toInstant(instant) + " is no fire of " + era.schedule()
                + (next >= era.until() ? "" : ". The next after it is " + Nanos.toInstant(next)));
    }
}
