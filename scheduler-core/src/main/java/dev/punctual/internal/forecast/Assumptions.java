package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Says what a forecast takes for granted, and of which tasks. */
final class Assumptions {

    private static final int NAMES_LISTED = 10;

    private Assumptions() {}

    static List<String> of(ForecastInput outlook, boolean poolGrows) {
        List<String> sentences = new ArrayList<>();
        add(
                sentences,
                outlook,
                task -> Estimate.of(task).source() == Estimate.Source.UNKNOWN,
                "With no expected-duration and no measured run, these are taken to need no time");
        add(
                sentences,
                outlook,
                task -> task.state().schedule() instanceof Schedule.Custom,
                "A custom trigger is never asked ahead, so only the next fire of these is played");
        add(
                sentences,
                outlook,
                task -> task.state().settings().scope() == Scope.CLUSTER,
                "This replica is taken to run every fire of these cluster tasks, which is the worst case");
        if (poolGrows) {
            sentences.add("The pool is taken to be at pool.max-size, without the wait of pool.grow-after.");
        }
        return List.copyOf(sentences);
    }

    private static void add(
            List<String> sentences, ForecastInput outlook, Predicate<ForecastTask> applies, String opening) {
        List<String> names = outlook.tasks().stream()
                .filter(applies)
                .map(ForecastTask::name)
                .distinct()
                .sorted()
                .toList();
        if (!names.isEmpty()) {
            int listed = Math.min(names.size(), NAMES_LISTED);
            String more = names.size() > listed ? " and " + (names.size() - listed) + " more" : "";
            sentences.add(opening + ": " + String.join(", ", names.subList(0, listed)) + more + ".");
        }
    }
}
