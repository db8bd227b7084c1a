package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.forecast.Forecast;
import dev.punctual.spring.internal.control.EnumNames;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** A forecast in JSON. */
public record ForecastView(
        String from, String horizon, int poolSize, int recommendedPoolSize, List<String> assumptions, List<Task> tasks)
        implements OperationResponseBody {

    /** What will happen under one name. */
    public record Task(
            String name,
            long missed,
            Map<String, Long> missedByReason,
            String worstLateness,
            List<String> blockedBy,
            String duration,
            String durationSource,
            List<TaskView.Miss> misses) {

        static Task of(Forecast.Task task) {
            return new Task(
                    task.name(),
                    task.fires().missed(),
                    TaskView.missedByReason(task.fires()),
                    task.worstLateness().toString(),
                    task.blockedBy(),
                    task.estimate().duration().toString(),
                    EnumNames.of(task.estimate().source()),
                    task.misses().stream().map(TaskView.Miss::of).toList());
        }
    }

    static ForecastView of(Forecast forecast) {
        return new ForecastView(
                forecast.from().toString(),
                forecast.horizon().toString(),
                forecast.poolSize(),
                forecast.recommendedPoolSize(),
                forecast.assumptions(),
                forecast.tasks().stream().map(Task::of).toList());
    }
}
