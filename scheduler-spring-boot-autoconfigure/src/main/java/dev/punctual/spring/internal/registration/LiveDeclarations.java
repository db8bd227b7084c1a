package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.TaskSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the code said of each named task, so that changed settings can be laid over it. This object's monitor guards the fields. */
final class LiveDeclarations {

    private static final int FIRST_PRUNING = 1_024;

    /**
     * The latest task of a name.
     *
     * @param sharesName whether another has been live under the name at the same time, with another schedule
     */
    private record Live(
            DeclaredTask declared, Declaration inForce, Engine engine, BooleanSupplier hasEnded, boolean sharesName) {}

    private final Map<String, Live> byName = new HashMap<>();
    private int pruneAt = FIRST_PRUNING;

    synchronized void add(DeclaredTask declared, Declaration inForce, Engine engine, BooleanSupplier hasEnded) {
        if (declared.isAnonymous()) {
            return;
        }
        Live last = byName.get(declared.name());
        boolean sharesName = last != null
                && (last.sharesName()
                        || (!last.hasEnded().getAsBoolean()
                                && !last.declared().schedule().equals(declared.schedule())));
        byName.put(declared.name(), new Live(declared, inForce, engine, hasEnded, sharesName));
        // Code can use ever new names, which the engine forgets in time.
        if (byName.size() >= pruneAt) {
            byName.values()
                    .removeIf(live -> live.hasEnded().getAsBoolean()
                            && live.engine().task(live.declared().name()).isEmpty());
            pruneAt = Math.max(FIRST_PRUNING, 2 * byName.size());
        }
    }

    /** Returns each task with its role and the schedule in its code, and no settings. */
    synchronized Map<String, Declaration> asInCode() {
        Map<String, Declaration> tasks = new HashMap<>();
        byName.forEach((name, live) ->
                tasks.put(name, live.inForce().with(live.declared().schedule()).with(TaskSettings.DEFAULTS)));
        return tasks;
    }

    private synchronized List<String> names() {
        return List.copyOf(byName.keySet());
    }

    /** Tells each task whose settings now resolve otherwise. A cluster task is listed by the views' engine. */
    void redeclare(Function<DeclaredTask, Declaration> resolve, Function<String, Optional<ManagedTask>> shown) {
        for (String name : names()) {
            Live live = find(name);
            if (live == null) {
                continue;
            }
            try {
                Declaration now = resolve.apply(live.declared());
                if (!now.equals(live.inForce())) {
                    live.engine().task(name).or(() -> shown.apply(name)).ifPresent(task -> apply(now, live, task));
                    keep(live, now);
                }
            } catch (RuntimeException refusal) {
                Log.warn("Task '" + name + "' keeps its old settings, because the new ones could not be applied: "
                        + refusal);
            }
        }
    }

    /** Only the latest task's declaration is known, and its schedule must not become that of the others. */
    private static void apply(Declaration now, Live live, ManagedTask task) {
        if (!live.sharesName() || now.settings().scope() == TaskSettings.Scope.CLUSTER) {
            task.redeclare(before -> now);
            return;
        }
        task.redeclare(before -> before.with(now.settings()));
        if (!now.schedule().equals(live.inForce().schedule())) {
            Log.warn("Several tasks with schedules of their own are named '" + task.name()
                    + "', so the new schedule applies only to those that are scheduled from now on.");
        }
    }

    private synchronized @Nullable Live find(String name) {
        return byName.get(name);
    }

    private synchronized void keep(Live live, Declaration inForce) {
        byName.replace(
                live.declared().name(),
                live,
                new Live(live.declared(), inForce, live.engine(), live.hasEnded(), live.sharesName()));
    }
}
