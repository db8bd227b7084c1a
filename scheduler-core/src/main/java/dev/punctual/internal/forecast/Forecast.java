package dev.punctual.internal.forecast;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What will happen if every run takes its estimated time.
 *
 * @param recommendedPoolSize the smallest pool with which no fire is missed as starved
 * @param assumptions sentences, each on something that the forecast had to take for granted
 * @param tasks sorted by name
 */
public record Forecast(
        Instant from,
        Duration horizon,
        int poolSize,
        int recommendedPoolSize,
        List<String> assumptions,
        List<Task> tasks) {

    /**
     * What will happen under one name.
     *
     * @param fires those within the horizon, and those that already wait
     * @param blockedBy the tasks behind its starved fires and its worst lateness
     * @param misses the first stretches of missed fires
     */
    public record Task(
            String name,
            Fires fires,
            Duration worstLateness,
            List<String> blockedBy,
            Estimate estimate,
            List<Miss> misses) {}
}
