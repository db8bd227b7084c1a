package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.forecast.Forecast;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * One page of a forecast in JSON.
 *
 * @param whatIf whether the pool's size came from the request
 * @param missed the fires that all tasks lose, whatever the page or the search
 * @param total the tasks on all pages
 */
public record ForecastView(
        String from,
        String horizon,
        int poolSize,
        boolean whatIf,
        int recommendedPoolSize,
        List<OtherPool> pools,
        List<String> assumptions,
        long missed,
        int total,
        List<Map<String, Object>> tasks)
        implements OperationResponseBody {

    private static final Comparator<Forecast.Task> WORST_FIRST = Comparator.<Forecast.Task>comparingLong(
                    task -> task.fires().missed())
            .thenComparing(Forecast.Task::worstLateness)
            .reversed();

    /** A named pool, or another scheduler. */
    public record OtherPool(String name, int size, int recommendedSize, boolean watched) {}

    private static Map<String, Object> fieldsOf(Forecast.Task task) {
        Map<String, Object> fields = new LinkedHashMap<>();
        Json.put(fields, "name", task.name());
        Json.put(fields, "missed", task.fires().missed());
        Json.put(fields, "missedByReason", task.fires().missedByReason());
        Json.put(fields, "worstLateness", task.worstLateness());
        Json.put(fields, "blockedBy", task.blockedBy());
        Json.put(fields, "duration", task.estimate().duration());
        Json.put(fields, "durationSource", task.estimate().source());
        Json.put(fields, "misses", task.misses());
        return fields;
    }

    /** Takes the names to show, or none for all. */
    static ForecastView of(Forecast forecast, boolean whatIf, Pagination paging, Set<String> names) {
        List<Forecast.Task> matches = forecast.tasks().stream()
                .filter(task -> paging.finds(task.name()) && (names.isEmpty() || names.contains(task.name())))
                .toList();
        Stream<Forecast.Task> ordered = paging.worstFirst() ? matches.stream().sorted(WORST_FIRST) : matches.stream();
        return new ForecastView(
                forecast.from().toString(),
                forecast.horizon().toString(),
                forecast.poolSize(),
                whatIf,
                forecast.recommendedPoolSize(),
                forecast.pools().stream()
                        .map(pool -> new OtherPool(pool.name(), pool.size(), pool.recommendedSize(), pool.watched()))
                        .toList(),
                forecast.assumptions(),
                forecast.tasks().stream()
                        .mapToLong(task -> task.fires().missed())
                        .sum(),
                matches.size(),
                paging.slice(ordered).map(ForecastView::fieldsOf).toList());
    }
}
