package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tasks a listing shows, and in what order.
 *
 * @param history how far back each task's history is to go, or null for none
 */
record TaskQuery(Pagination paging, @Nullable Duration history) {

    private static final int DEFAULT_SIZE = 100;
    private static final Duration LONGEST_HISTORY = Duration.ofDays(30);

    /** What is wrong with a task, worst first. Each lasts, so that a live list does not shuffle at every run. */
    private enum Trouble {
        ENDED_BY_A_FAULT,
        SILENT,
        FAILING,
        MISSING_FIRES,
        PAUSED,
        NONE,
        OUT_OF_USE;

        static Trouble of(TaskSnapshot task) {
            if (task.endedBy() != null) {
                return ENDED_BY_A_FAULT;
            }
            if (task.silenceExceeded()) {
                return SILENT;
            }
            if (task.state() != State.DISABLED && lastRunFailed(task.recentRuns())) {
                return FAILING;
            }
            if (task.state() == State.DISABLED || task.state() == State.FINISHED) {
                return OUT_OF_USE;
            }
            if (task.fires().missed() > 0) {
                return MISSING_FIRES;
            }
            return task.state() == State.PAUSED || task.paused() != null ? PAUSED : NONE;
        }

        private static boolean lastRunFailed(List<TaskSnapshot.Run> runs) {
            return !runs.isEmpty() && runs.get(runs.size() - 1).outcome() != Outcome.SUCCESS;
        }
    }

    private record Ranked(NamedTask task, TaskSnapshot snapshot, Trouble trouble, long missed) {

        static final Comparator<Ranked> WORST_FIRST = Comparator.comparing(Ranked::trouble)
                .thenComparing(Comparator.comparingLong(Ranked::missed).reversed());

        static Ranked of(NamedTask task) {
            TaskSnapshot snapshot = task.snapshot();
            return new Ranked(
                    task, snapshot, Trouble.of(snapshot), snapshot.fires().missed());
        }
    }

    static TaskQuery parse(
            @Nullable String page,
            @Nullable String size,
            @Nullable String search,
            @Nullable String sort,
            @Nullable String history) {
        TaskQuery query =
                new TaskQuery(Pagination.parse(page, size, search, sort, DEFAULT_SIZE), historyRange(history));
        if (query.history != null && query.paging.size() > DEFAULT_SIZE) {
            throw Arguments.refusal("size", String.valueOf(size), "at most " + DEFAULT_SIZE + " with 'history'");
        }
        return query;
    }

    static @Nullable Duration historyRange(@Nullable String text) {
        if (text == null || text.isEmpty()) {
            return null;
        }
        Duration range = Arguments.duration("history", text);
        if (range.compareTo(LONGEST_HISTORY) > 0) {
            throw Arguments.refusal("history", text, "at most " + LONGEST_HISTORY.toDays() + "d");
        }
        return range;
    }

    List<NamedTask> matches(Collection<NamedTask> tasks) {
        return tasks.stream().filter(task -> paging.finds(task.name())).toList();
    }

    /** Takes tasks that are sorted by name, which settles ties. Only worst-first reads those off the page. */
    List<TaskView> pageOf(List<NamedTask> tasks, Instant now) {
        Stream<Ranked> page = paging.worstFirst()
                ? paging.slice(tasks.stream().map(Ranked::of).sorted(Ranked.WORST_FIRST))
                : paging.slice(tasks.stream()).map(Ranked::of);
        return page.map(ranked -> new TaskViewBuilder(ranked.task(), ranked.snapshot())
                        .withHistory(history, now)
                        .build())
                .toList();
    }
}
