package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What will happen if every run takes its estimated time.
 *
 * @param poolSize that of the main pool
 * @param recommendedPoolSize the smallest main pool with which none of its fires is missed as starved
 * @param pools the named pools and other schedulers that have a task, sorted by name
 * @param assumptions sentences, each on something that the forecast had to take for granted
 * @param tasks sorted by name
 */
public record Forecast(
        Instant from,
        Duration horizon,
        int poolSize,
        int recommendedPoolSize,
        List<PoolResult> pools,
        List<String> assumptions,
        List<Task> tasks) {

    /**
     * A pool beside the main one.
     *
     * @param recommendedSize the smallest with which none of its fires is missed as starved
     */
    public record PoolResult(Placement placement, int recommendedSize) {

        /** Returns the name of the pool, or of the scheduler's bean, or both with a slash between. */
        public String name() {
            return Stream.of(placement.scheduler(), placement.pool())
                    .filter(Objects::nonNull)
                    .collect(Collectors.joining("/"));
        }

        public int size() {
            return placement.threads();
        }

        public boolean watched() {
            return placement.watched();
        }
    }

    /**
     * What will happen under one name.
     *
     * @param fires those within the horizon, and those that already wait
     * @param blockedBy the tasks behind its starved fires and its worst lateness
     * @param misses the first stretches of missed fires
     * @param starvedInGroup its group, if it is starved only of places there, which no thread cures
     */
    public record Task(
            String name,
            Placement placement,
            FireCounts fires,
            Duration worstLateness,
            List<String> blockedBy,
            Estimate estimate,
            List<Miss> misses,
            @Nullable GroupName starvedInGroup) {}

    /** Says how to keep the fires on these threads from being starved, as the end of "To cure it, ...". */
    public String adviceFor(Placement placement) {
        return placement.advice(recommendedSizeOf(placement));
    }

    int recommendedSizeOf(Placement placement) {
        return pools.stream()
                .filter(pool -> pool.placement().equals(placement))
                .mapToInt(PoolResult::recommendedSize)
                .findFirst()
                .orElse(recommendedPoolSize);
    }
}
