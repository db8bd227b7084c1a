package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Tells every listener and survives each. Only the first failure is logged: a broken meter fails at every run. */
final class EngineListeners implements EngineListener {

    private final List<EngineListener> listeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean failureLogged = new AtomicBoolean();

    void add(EngineListener listener, Iterable<NamedTask> existing) {
        listeners.add(listener);
        existing.forEach(task -> tell(listener, added -> added.registered(task)));
    }

    @Override
    public void registered(NamedTask task) {
        tellAll(listener -> listener.registered(task));
    }

    @Override
    public void forgotten(NamedTask task) {
        tellAll(listener -> listener.forgotten(task));
    }

    @Override
    public void started(String name, long latenessNanos) {
        tellAll(listener -> listener.started(name, latenessNanos));
    }

    @Override
    public void ended(String name, Outcome outcome, long durationNanos) {
        tellAll(listener -> listener.ended(name, outcome, durationNanos));
    }

    private void tellAll(Consumer<EngineListener> event) {
        for (EngineListener listener : listeners) {
            tell(listener, event);
        }
    }

    private void tell(EngineListener listener, Consumer<EngineListener> event) {
        try {
            event.accept(listener);
        } catch (Throwable failure) {
            if (failureLogged.compareAndSet(false, true)) {
                Log.error("A meter or listener failed. Tasks go on, and further failures are not logged.", failure);
            }
        }
    }
}
