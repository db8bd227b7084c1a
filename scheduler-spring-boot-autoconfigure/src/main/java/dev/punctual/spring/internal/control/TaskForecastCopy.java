package dev.punctual.spring.internal.control;

import dev.punctual.internal.forecast.Forecast;
import dev.punctual.spring.TaskForecast;
import dev.punctual.spring.TaskStatus;
import java.util.List;
import java.util.Map;

/** A forecast in the public types. */
record TaskForecastCopy(long missed, List<Loss> losses, int recommendedPoolSize, List<String> assumptions)
        implements TaskForecast {

    record LossCopy(String task, long missed, Map<TaskStatus.MissReason, Long> missedByReason, List<String> blockedBy)
            implements Loss {}

    static TaskForecast of(Forecast forecast) {
        List<Loss> losses = forecast.tasks().stream()
                .filter(task -> task.fires().missed() > 0)
                .<Loss>map(task -> new LossCopy(
                        task.name(),
                        task.fires().missed(),
                        PublicStatus.missedByReason(task.fires()),
                        task.blockedBy()))
                .toList();
        return new TaskForecastCopy(
                losses.stream().mapToLong(Loss::missed).sum(),
                losses,
                forecast.recommendedPoolSize(),
                forecast.assumptions());
    }
}
