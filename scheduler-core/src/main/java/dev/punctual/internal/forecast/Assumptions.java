package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.TaskSettings.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says what a forecast takes for granted, and of which tasks. */
final class Assumptions {

    private static final int NAMES_LISTED = 10;

    private final List<String> sentences = new ArrayList<>();
    private final List<ForecastTask> tasks;

    private Assumptions(List<ForecastTask> tasks) {
        this.tasks = tasks;
    }

    static List<String> of(
            ForecastInput input, EngineSettings settings, boolean sizeIsGiven, boolean searchWasCutShort) {
        Assumptions all = new Assumptions(input.tasks());
        all.add(
                task -> !task.endsElsewhere() && Estimate.of(task).source() == Estimate.Basis.UNKNOWN,
                "With no expected-duration and no measured run, these are taken to need no time");
        all.add(
                ForecastTask::endsElsewhere,
                "These hand their work to other threads, and are taken to hold none of the pool's");
        all.add(
                task -> task.state().schedule().trigger() != null,
                "A custom trigger is never asked ahead, so only the next fire of these is played");
        all.add(
                task -> task.state().settings().scope() == Scope.CLUSTER,
                "This replica is taken to run every fire of these cluster tasks, which is the worst case");
        all.add(
                task -> task.placement().watched(),
                "These run on another scheduler, which is taken to have no work but the tasks shown here");
        if (!sizeIsGiven && grows(settings.pool())) {
            all.sentences.add("The pool is taken to be at pool.max-size, without the wait of pool.grow-after.");
        }
        all.add(
                task -> task.placement().pool() != null
                        && grows(settings.namedPools().get(task.placement().pool())),
                "The named pools of these are taken to be at their max-size, without the wait of grow-after");

        all.sentences.addAll(input.leftOut());
        if (searchWasCutShort) {
            all.sentences.add(
                    "There were too many fires to try every size, so a recommended size is enough but may not be the smallest.");
        }
        return List.copyOf(all.sentences);
    }

    /** Lists the first few names, and counts the rest. */
    static String list(List<String> names) {
        int listed = Math.min(names.size(), NAMES_LISTED);
        String more = names.size() > listed ? " and " + (names.size() - listed) + " more" : "";
        return String.join(", ", names.subList(0, listed)) + more;
    }

    private static boolean grows(@Nullable PoolSettings pool) {
        return pool != null && pool.maxSize() > pool.size();
    }

    private void add(Predicate<ForecastTask> applies, String opening) {
        List<String> names = tasks.stream()
                .filter(applies)
                .map(ForecastTask::name)
                .distinct()
                .sorted()
                .toList();
        if (!names.isEmpty()) {
            sentences.add(opening + ": " + list(names) + ".");
        }
    }
}
