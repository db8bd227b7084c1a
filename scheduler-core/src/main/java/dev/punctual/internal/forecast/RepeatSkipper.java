package dev.punctual.internal.forecast;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Skips the stretches of a {@link Simulation} in which nothing new can happen.
 *
 * <p>It watches a window of time. Suppose that each task that took a step in it was idle at both ends, and is due as long
 * after the end as it was after the start, in the same order. Then the next window will be the same, and so will each
 * one until another task takes a step or a cron leaves its pattern. Those windows are counted by multiplication, and
 * the result is exact.
 *
 * <p>The shortest window skips a poller's time alone between other tasks, and longer ones whole minutes, hours or days.
 * Skipping only while the threads outnumber the tasks was turned down: it leaves every fire of a per-minute cron to do.
 */
final class RepeatSkipper {

    /** Stands for no skip. */
    static final long NONE = Long.MIN_VALUE;

    /** A task as it was before its first step in a window. */
    @SuppressWarnings("ArrayRecordComponent") // Marks are never compared.
    private record Mark(SimulatedTask task, long deadline, long[] totals) {}

    /** Crons that are equal in these have the same fires. */
    private record CronKey(Schedule schedule, long deadline) {}

    private static final class Window {
        final long length;

        /** In the order of the queue when the window opened. */
        final List<Mark> marks = new ArrayList<>();

        long number;
        long end = Nanos.NEVER;

        Window(long length) {
            this.length = length;
        }

        boolean isOpen() {
            return end != Nanos.NEVER;
        }

        void close() {
            end = Nanos.NEVER;
            marks.clear();
        }
    }

    /** Longest first. */
    private final Window[] windows;

    private final DeadlineQueue<SimulatedTask> queue;
    private final WorkLimit limit;
    private long windowsOpened;

    RepeatSkipper(List<Long> lengths, DeadlineQueue<SimulatedTask> queue, WorkLimit limit) {
        this.windows = lengths.stream().map(Window::new).toArray(Window[]::new);
        this.queue = queue;
        this.limit = limit;
    }

    /** Hears that a task is about to take a step. */
    void beforeStep(SimulatedTask task) {
        Mark mark = null;
        for (Window window : windows) {
            if (!window.isOpen() || task.lastWindow >= window.number) {
                continue;
            }
            if (task.period > window.length || task.deadline() < window.end - window.length || !task.isIdle()) {
                window.close();
            } else {
                mark = mark != null ? mark : new Mark(task, task.deadline(), task.counts.totals());
                window.marks.add(mark);
            }
        }
        task.lastWindow = windowsOpened;
    }

    /**
     * Skips what it can before the simulation's next event, and returns the time reached, or {@link #NONE}.
     *
     * @param latest the end of the horizon, or of the first run on a thread if that is sooner
     */
    long skip(long nextEvent, long latest) {
        long until = latest;
        for (Window window : windows) {
            if (nextEvent >= window.end) {
                long reached = hasRepeated(window) ? repeat(window, until) : NONE;
                window.close();
                if (reached != NONE) {
                    return reached;
                }
            }
            // A longer window must be looked at when it ends.
            until = Math.min(until, window.end);
        }
        for (Window window : windows) {
            if (!window.isOpen()) {
                window.number = ++windowsOpened;
                window.end = nextEvent + window.length;
            }
        }
        return NONE;
    }

    private static boolean hasRepeated(Window window) {
        SimulatedTask previous = null;
        for (Mark mark : window.marks) {
            SimulatedTask task = mark.task();
            if (!task.isQueued()
                    || !task.isIdle()
                    || task.deadline() != mark.deadline() + window.length
                    || (previous != null && previous.compareOrder(task) > 0)
                    || task.counts.hasListedSince(mark.totals())) {
                return false;
            }
            previous = task;
        }
        return previous != null;
    }

    private long repeat(Window window, long until) {
        window.marks.forEach(mark -> queue.remove(mark.task()));
        SimulatedTask other = queue.peek();
        long room = Math.min(until, other == null ? Nanos.NEVER : other.deadline()) - window.end;
        long times = room < window.length ? 0 : timesThatCronsRepeat(window, room / window.length);
        if (times > 0) {
            for (Window shorter : windows) {
                if (shorter.length < window.length) {
                    shorter.close();
                }
            }
            window.marks.forEach(mark -> beforeStep(mark.task()));
            Set<SimulatedCounts> counted = new HashSet<>();
            for (Mark mark : window.marks) {
                mark.task().moveTo(mark.task().deadline() + times * window.length);
                if (counted.add(mark.task().counts)) {
                    mark.task().counts.repeatSince(mark.totals(), times);
                }
            }
        }
        window.marks.forEach(mark -> queue.add(mark.task(), mark.task().state.wakeAt()));
        return times > 0 ? window.end + times * window.length : NONE;
    }

    /** Asks the rarest crons first, since they are the cheapest to follow and the likeliest to leave their pattern. */
    private long timesThatCronsRepeat(Window window, long most) {
        List<Mark> crons = new ArrayList<>(window.marks);
        crons.sort(Comparator.comparingLong(mark -> -mark.task().period));
        Set<CronKey> followed = new HashSet<>();
        long times = most;
        for (Mark mark : crons) {
            TaskState state = mark.task().state;
            Schedule schedule = state.schedule();
            long next = state.now().wallAt(mark.task().deadline());
            times = Math.min(times, Math.max(0, Nanos.minus(schedule.end(), next)) / window.length);
            if (schedule.followsWallClock()
                    && (schedule.hidesZone() || followed.add(new CronKey(schedule, mark.deadline())))) {
                times = timesRepeated(schedule, state.now().wallAt(mark.deadline()), window.length, times);
            }
        }
        return times;
    }

    /** Returns for how many windows, at most, each fire from the first on has its counterpart a window later. */
    private long timesRepeated(Schedule fires, long first, long length, long most) {
        long fire = first;
        while (fire - first < most * length && limit.countCronStep()) {
            long next = fires.after(fire);
            if (fires.after(fire + length) - next != length) {
                break;
            }
            fire = next;
        }
        return Math.min(most, (fire - first) / length);
    }
}
