package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which tasks a listing shows, and in what order. */
record TaskQuery(int page, int size, String search, boolean worstFirst) {

    private static final int DEFAULT_SIZE = 100;
    private static final int MAX_SIZE = 1_000;

    /** What is wrong with a task, worst first. Each lasts, so that a live list does not shuffle at every run. */
    private enum Trouble {
        SILENT,
        FAILING,
        MISSING_FIRES,
        PAUSED,
        NONE,
        OUT_OF_USE;

        static Trouble of(TaskSnapshot task) {
            List<TaskSnapshot.Run> runs = task.recentRuns();
            if (task.silenceExceeded()) {
                return SILENT;
            }
            if (task.state() == State.DISABLED || task.state() == State.FINISHED) {
                return OUT_OF_USE;
            }
            if (!runs.isEmpty() && runs.get(runs.size() - 1).outcome() != Outcome.SUCCESS) {
                return FAILING;
            }
            if (task.fires().missed() > 0) {
                return MISSING_FIRES;
            }
            return task.state() == State.PAUSED ? PAUSED : NONE;
        }
    }

    private record Ranked(TaskSnapshot task, Trouble trouble, long missed) {

        static final Comparator<Ranked> WORST_FIRST = Comparator.comparing(Ranked::trouble)
                .thenComparing(Comparator.comparingLong(Ranked::missed).reversed());

        static Ranked of(TaskSnapshot task) {
            return new Ranked(task, Trouble.of(task), task.fires().missed());
        }
    }

    static TaskQuery parse(
            @Nullable String page, @Nullable String size, @Nullable String search, @Nullable String sort) {
        if (sort != null && !sort.equals("name") && !sort.equals("worst")) {
            throw Arguments.refusal("sort", sort, "name or worst");
        }
        return new TaskQuery(
                page == null ? 0 : Arguments.integer("page", page, 0, Integer.MAX_VALUE),
                size == null ? DEFAULT_SIZE : Arguments.integer("size", size, 1, MAX_SIZE),
                search == null ? "" : search.toLowerCase(Locale.ROOT),
                "worst".equals(sort));
    }

    List<NamedTask> matches(Collection<NamedTask> tasks) {
        return tasks.stream()
                .filter(task -> task.name().toLowerCase(Locale.ROOT).contains(search))
                .toList();
    }

    /** Takes tasks that are sorted by name, which settles ties. Only worst-first reads those off the page. */
    List<TaskSnapshot> pageOf(List<NamedTask> tasks) {
        if (!worstFirst) {
            return slice(tasks.stream()).map(NamedTask::snapshot).toList();
        }
        Stream<Ranked> ranked =
                tasks.stream().map(NamedTask::snapshot).map(Ranked::of).sorted(Ranked.WORST_FIRST);
        return slice(ranked).map(Ranked::task).toList();
    }

    private <T> Stream<T> slice(Stream<T> all) {
        return all.skip((long) page * size).limit(size);
    }
}
