package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Tells every listener and survives each. Only the first failure is logged: a broken meter fails at every run. */
final class EngineListeners implements EngineListener {

    /** Replaced under this object's lock. */
    private volatile EngineListener[] listeners = {};

    private final AtomicBoolean failureLogged = new AtomicBoolean();

    void add(EngineListener listener, Iterable<ManagedTask> existing) {
        synchronized (this) {
            listeners = Stream.concat(Stream.of(listeners), Stream.of(listener)).toArray(EngineListener[]::new);
        }
        existing.forEach(task -> tell(listener, added -> added.registered(task)));
    }

    @Override
    public void registered(ManagedTask task) {
        tellAll(listener -> listener.registered(task));
    }

    @Override
    public void forgotten(ManagedTask task) {
        tellAll(listener -> listener.forgotten(task));
    }

    @Override
    public void started(String name, long latenessNanos) {
        for (EngineListener listener : listeners) {
            try {
                listener.started(name, latenessNanos);
            } catch (Throwable failure) {
                logOnce(failure);
            }
        }
    }

    @Override
    public void ended(String name, Outcome outcome, long durationNanos) {
        for (EngineListener listener : listeners) {
            try {
                listener.ended(name, outcome, durationNanos);
            } catch (Throwable failure) {
                logOnce(failure);
            }
        }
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
            logOnce(failure);
        }
    }

    private void logOnce(Throwable failure) {
        if (failureLogged.compareAndSet(false, true)) {
            Log.error("A meter or listener failed. Tasks go on, and further failures are not logged.", failure);
        }
    }
}
