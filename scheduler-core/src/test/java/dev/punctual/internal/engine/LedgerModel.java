package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.rules.MissReason.OVERRUN;
import static dev.punctual.internal.rules.MissReason.STALLED;
import static dev.punctual.internal.rules.MissReason.STARVED;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The ledger worked out the slow way: second by second, with every waiting fire in a list. It shares no code. */
final class LedgerModel {

    enum Kind {
        CRON,
        RATE,
        DELAY
    }

    static final class Task {
        final Kind kind;
        final long period;
        final Tuning tuning;
        final long[] durations;
        final Deque<Long> waiting = new ArrayDeque<>();
        final Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        long due;
        long started;
        long skipped;
        boolean paused;
        private long next;
        private long runEnd = NONE;
        private long queuedFor = NONE;
        private long order;

        Task(Kind kind, long period, Tuning tuning, long[] durations) {
            this.kind = kind;
            this.period = period;
            this.tuning = tuning;
            this.durations = durations.clone();
            for (MissReason reason : MissReason.values()) {
                missed.put(reason, 0L);
            }
        }

        FireCounts fires() {
            return new FireCounts(due, started, missed, skipped, waiting.size(), false);
        }

        private Misfire misfire() {
            return tuning.misfire != null ? tuning.misfire : kind == Kind.RATE ? Misfire.CATCH_UP : Misfire.FIRE_ONCE;
        }
    }

    private static final long NONE = Long.MAX_VALUE;

    final List<Task> tasks = new ArrayList<>();
    private final int threads;
    private long now;
    private long wall = START.getEpochSecond();
    private long events;

    LedgerModel(int threads) {
        this.threads = threads;
    }

    void add(Task task, long initialDelay) {
        task.next =
                task.kind == Kind.CRON ? ((wall + initialDelay) / task.period + 1) * task.period : now + initialDelay;
        tasks.add(task);
        queue(task);
    }

    void tick() {
        now++;
        wall++;
        tasks.forEach(task -> passSecond(task, task.runEnd == NONE ? STARVED : OVERRUN));
        tasks.stream()
                .filter(task -> task.runEnd == now)
                .sorted(Comparator.comparingLong(task -> task.order))
                .toList()
                .forEach(task -> {
                    task.runEnd = NONE;
                    task.next = task.kind == Kind.DELAY ? now + task.period : task.next;
                    queue(task);
                    startOne();
                });
        dispatch();
    }

    void stepWallClock(long step) {
        for (long second = 0; second < step; second++) {
            wall++;
            tasks.stream().filter(task -> task.kind == Kind.CRON).forEach(task -> passSecond(task, STALLED));
        }
        wall += Math.min(0, step);
        if (step != 0 && tasks.stream().anyMatch(task -> task.kind == Kind.CRON && !task.paused)) {
            tasks.forEach(this::queue);
        }
        dispatch();
    }

    void pause(Task task, boolean pause) {
        task.paused = pause;
        skipIfPaused(task);
        queue(task);
        dispatch();
    }

    private void passSecond(Task task, MissReason reason) {
        long time = timeOf(task);
        boolean series = task.kind != Kind.DELAY && !task.paused;
        while (series
                && task.misfire() == Misfire.DROP
                && !task.waiting.isEmpty()
                && task.waiting.getFirst() + task.tuning.grace < time) {
            task.waiting.removeFirst();
            task.missed.merge(reason, 1L, Long::sum);
        }
        if (task.next != time) {
            return;
        }
        task.due++;
        task.waiting.addLast(time);
        task.next = task.kind == Kind.DELAY ? NONE : time + task.period;
        Integer limit = task.tuning.catchUpLimit;
        if (series && task.misfire() == Misfire.FIRE_ONCE && (task.runEnd != NONE || task.waiting.size() > 1)) {
            task.waiting.removeLast();
            task.missed.merge(reason, 1L, Long::sum);
        } else if (series && task.misfire() == Misfire.CATCH_UP && limit != null && task.waiting.size() > limit) {
            task.waiting.removeFirst();
            task.missed.merge(reason, 1L, Long::sum);
        }
        skipIfPaused(task);
    }

    private void skipIfPaused(Task task) {
        if (task.paused && task.kind != Kind.DELAY) {
            task.skipped += task.waiting.size();
            task.waiting.clear();
        }
    }

    private void queue(Task task) {
        long first = task.waiting.isEmpty() ? task.next : task.waiting.getFirst();
        long deadline = task.paused || task.runEnd != NONE ? NONE : first - timeOf(task) + now;
        if (deadline != task.queuedFor) {
            task.queuedFor = deadline;
            task.order = events++;
        }
    }

    private void dispatch() {
        for (int thread = 0; thread < threads; thread++) {
            startOne();
        }
    }

    private void startOne() {
        while (tasks.stream().filter(task -> task.runEnd != NONE).count() < threads) {
            Task first = tasks.stream()
                    .filter(task -> task.queuedFor <= now)
                    .min(Comparator.<Task>comparingLong(task -> task.queuedFor).thenComparingLong(task -> task.order))
                    .orElse(null);
            if (first == null) {
                return;
            }
            first.queuedFor = NONE;
            if (!first.waiting.isEmpty() && first.waiting.getFirst() <= timeOf(first)) {
                first.waiting.removeFirst();
                first.runEnd = now + first.durations[(int) Math.min(first.started++, first.durations.length - 1)];
                first.order = events++;
                return;
            }
            queue(first);
        }
    }

    private long timeOf(Task task) {
        return task.kind == Kind.CRON ? wall : now;
    }
}
