package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/** The runs that an operator has asked for, and that have yet to start. */
final class ManualRuns {

    static final int MOST_REPLAYS = 1_000;

    /** Requests for a run that come before it starts are one request. */
    boolean runWanted;

    /** The past fires to run again, in order. */
    final Deque<Instant> replays = new ArrayDeque<>(0);

    /** The monotonic time of the oldest request, which is its place in the queue. */
    long askedAt;

    long wakeAt() {
        return runWanted || !replays.isEmpty() ? askedAt : Nanos.NEVER;
    }

    void askForRun(Moment now) {
        askedAt = Math.min(wakeAt(), now.nanos());
        runWanted = true;
    }

    void askForReplays(List<Instant> dues, Moment now) {
        askedAt = Math.min(wakeAt(), now.nanos());
        replays.addAll(dues);
    }

    /** Takes the next request. Those that remain go to the back of the queue, so that a long replay starves nobody. */
    OpenRun take(Moment now) {
        OpenRun run = new OpenRun(runWanted ? Nanos.toInstant(now.wall()) : replays.getFirst(), true);
        if (!runWanted) {
            replays.removeFirst();
        }
        runWanted = false;
        askedAt = now.nanos();
        return run;
    }

    void clear() {
        runWanted = false;
        replays.clear();
    }

    /**
     * Returns the fires that a replay names, in order.
     *
     * @throws IllegalArgumentException if they are not past fires of the schedule, or are too many
     */
    List<Instant> firesOf(TaskAction replay, Schedule schedule, Moment now) {
        Instant due = Objects.requireNonNull(replay.due());
        Instant until = Objects.requireNonNullElse(replay.until(), due);
        if (until.isBefore(due)) {
            throw new IllegalArgumentException("'until' (" + until + ") is before 'due' (" + due + ")");
        }
        if (until.isAfter(Nanos.toInstant(now.wall()))) {
            throw new IllegalArgumentException("Only past fires can be replayed, and " + until + " is in the future");
        }
        if (due.isBefore(Instant.EPOCH)) {
            throw new IllegalArgumentException("Only fires since 1970 can be replayed, and " + due + " is earlier");
        }
        long first = Nanos.sinceEpoch(due);
        long last = Nanos.sinceEpoch(until);
        FireArrivals fires = FireArrivals.of(schedule, first, null, 0, 0);
        if (schedule instanceof Schedule.Cron && fires.after(first - 1) != first) {
            long next = fires.after(first);
            throw new IllegalArgumentException(due + " is no fire of " + schedule
                    + (next == Nanos.NEVER ? "" : ". The next after it is " + Nanos.toInstant(next)));
        }
        if (fires.series() == null && last > first) {
            throw new IllegalArgumentException(
                    "Only a cron or a fixed rate names a range of fires, and the schedule is " + schedule
                            + ". Leave out 'until'");
        }
        List<Instant> dues = LongStream.iterate(first, fire -> fire <= last, fires::after)
                .limit(MOST_REPLAYS + 1L)
                .mapToObj(Nanos::toInstant)
                .toList();
        if (dues.size() + replays.size() > MOST_REPLAYS) {
            throw new IllegalArgumentException("At most 1,000 fires can wait to be replayed"
                    + (replays.isEmpty() ? "" : ", and " + replays.size() + " wait already")
                    + ". Ask for a shorter range");
        }
        return dues;
    }
}
