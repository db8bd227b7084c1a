package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts fires from the schedules alone, which is far quicker than simulating them. */
final class FireEstimates {

    private FireEstimates() {}

    /** Refuses at once if the fires that can never be skipped are past the limit by themselves. */
    static void requireFewEnoughIrregular(ForecastInput input, Duration horizon) {
        long fires = 0;
        long most = 0;
        String busiest = "";
        for (ForecastTask task : input.tasks()) {
            long own = SimulatedTask.isIrregular(task.state()) ? of(task, input.now(), horizon) : 0;
            busiest = own > most ? task.name() : busiest;
            most = Math.max(most, own);
            fires += own;
            if (fires > WorkLimit.MOST_FIRES) {
                throw WorkLimit.tooManyFires(busiest);
            }
        }
    }

    /** Returns the names, busiest first, without which the fires are within a limit even if none is skipped. */
    static Set<String> busiest(ForecastInput input, Duration horizon, long mostFires) {
        // Leaves room for retries and for fires that wait already.
        long kept = mostFires * 4 / 5;
        Map<String, Long> byName = new HashMap<>();
        input.tasks().forEach(task -> byName.merge(task.name(), of(task, input.now(), horizon), Long::sum));
        List<String> names = new ArrayList<>(byName.keySet());
        names.sort(Comparator.<String>comparingLong(name -> -byName.getOrDefault(name, 0L))
                .thenComparing(name -> name));
        long fires = byName.values().stream().mapToLong(Long::longValue).sum();
        Set<String> busiest = new LinkedHashSet<>();
        for (String name : names) {
            if (fires <= kept) {
                break;
            }
            busiest.add(name);
            fires -= byName.getOrDefault(name, 0L);
        }
        return busiest;
    }

    /** Stops counting just past the limit. */
    private static long of(ForecastTask task, Moment now, Duration horizon) {
        TaskState state = task.state();
        // A fixed delay has no next fire while its run goes on.
        long first =
                state.nextFire() == Nanos.NEVER && state.schedule().delayAfterRun() > 0 ? now.wall() : state.nextFire();
        if (!state.isActive()) {
            return 0;
        }
        long run = state.schedule().delayAfterRun() > 0 ? SimulatedTask.timeOnThread(task, Estimate.of(task)) : 0;
        return state.schedule().count(first, now.wall() + Nanos.of(horizon), run, WorkLimit.MOST_FIRES + 1);
    }
}
