package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.spring.internal.control.Trouble;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Which tasks a listing shows, and in what order.
 *
 * @param history how far back each task's history is to go, or null for none
 * @param keysOf the keyed method whose keys are to be listed in place of the tasks
 */
record TaskQuery(
        Pagination paging,
        @Nullable Duration history,
        @Nullable String keysOf) {

    private static final int DEFAULT_SIZE = 100;
    private static final Duration LONGEST_HISTORY = Duration.ofDays(30);

    /** One page, and the number of tasks on all of them. */
    record Listing(long total, List<TaskJson> tasks) {}

    static TaskQuery parse(
            @Nullable String page,
            @Nullable String size,
            @Nullable String search,
            @Nullable String sort,
            @Nullable String history,
            @Nullable String keysOf) {
        TaskQuery query = new TaskQuery(
                Pagination.parse(page, size, search, sort, DEFAULT_SIZE),
                pastRange("history", history),
                Arguments.given(keysOf));
        if (query.history != null && query.paging.size() > DEFAULT_SIZE) {
            throw Arguments.refusal("size", String.valueOf(size), "at most " + DEFAULT_SIZE + " with 'history'");
        }
        return query;
    }

    static @Nullable Duration pastRange(String name, @Nullable String text) {
        if (text == null || text.isEmpty()) {
            return null;
        }
        Duration range = Arguments.duration(name, text);
        if (range.compareTo(LONGEST_HISTORY) > 0) {
            throw Arguments.refusal(name, text, "at most " + LONGEST_HISTORY.toDays() + "d");
        }
        return range;
    }

    /** Returns the page of the tasks that match, which the keys that match follow. */
    Listing pageOf(Engine engine, Instant now) {
        List<ManagedTask> tasks = keysOf != null
                ? List.of()
                : engine.tasks().stream()
                        .filter(task -> paging.finds(task.name()))
                        .toList();
        List<TaskJson> page = new ArrayList<>();
        // Tasks come sorted by name, which settles ties. Only worst-first reads those off the page.
        paging.slice(paging.worstFirst() ? Trouble.worstFirst(tasks.stream()) : tasks.stream())
                .forEach(task -> page.add(new TaskJson(task).withHistoryIfInReach(history, now)));
        long total = tasks.size();
        for (KeyedMethod method : methodsToSearch(engine)) {
            KeyedMethod.Page keys = method.keys(
                    paging.search(), paging.worstFirst(), Math.max(0, paging.offset() - total), paging.size());
            keys.keys().stream()
                    .limit((long) paging.size() - page.size())
                    .forEach(key ->
                            page.add(new TaskJson(key).asKeyOf(method.name()).withHistoryIfInReach(history, now)));
            total += keys.total();
        }
        return new Listing(total, page);
    }

    /** A search that finds a method by its own name shows its one row, and not every key. */
    private List<KeyedMethod> methodsToSearch(Engine engine) {
        List<KeyedMethod> methods = engine.tasks().stream()
                .filter(KeyedMethod.class::isInstance)
                .map(KeyedMethod.class::cast)
                .filter(method -> keysOf != null ? method.name().equals(keysOf) : !paging.finds(method.name()))
                .toList();
        if (keysOf != null && methods.isEmpty()) {
            throw new NoSuchElementException("No @KeyedTask method is named '" + keysOf + "'");
        }
        return methods;
    }
}
