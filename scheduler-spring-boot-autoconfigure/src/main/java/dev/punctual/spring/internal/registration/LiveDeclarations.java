package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.config.ResolvedTask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the code said of each named task, so that changed settings can be laid over it. This object's monitor guards the fields. */
final class LiveDeclarations {

    private static final int FIRST_PRUNING = 1_024;

    private record Live(DeclaredTask declared, ResolvedTask inForce, Engine engine) {}

    private final Map<String, Live> byName = new HashMap<>();
    private int pruneAt = FIRST_PRUNING;

    synchronized void add(DeclaredTask declared, ResolvedTask inForce, Engine engine) {
        if (declared.isAnonymous()) {
            return;
        }
        byName.put(declared.name(), new Live(declared, inForce, engine));
        // Code can use ever new names, which the engine forgets in time.
        if (byName.size() >= pruneAt) {
            byName.values()
                    .removeIf(live -> live.engine().task(live.declared().name()).isEmpty());
            pruneAt = Math.max(FIRST_PRUNING, 2 * byName.size());
        }
    }

    synchronized List<String> names() {
        return List.copyOf(byName.keySet());
    }

    /** Tells each task whose settings now resolve otherwise. A cluster task is listed by the views' engine. */
    void redeclare(Function<DeclaredTask, ResolvedTask> resolve, Function<String, Optional<NamedTask>> shown) {
        for (String name : names()) {
            Live live = find(name);
            ResolvedTask now = live == null ? null : resolve.apply(live.declared());
            if (live == null || now == null || now.equals(live.inForce())) {
                continue;
            }
            try {
                live.engine()
                        .task(name)
                        .or(() -> shown.apply(name))
                        .ifPresent(task -> task.redeclare(now.schedule(), now.initialDelay(), now.settings()));
                add(live.declared(), now, live.engine());
            } catch (RuntimeException refusal) {
                Log.warn("Task '" + name + "' keeps its old settings, because the new ones could not be applied: "
                        + refusal);
            }
        }
    }

    private synchronized @Nullable Live find(String name) {
        return byName.get(name);
    }
}
