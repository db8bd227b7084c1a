package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.Work;
import java.util.function.Consumer;

/** The engine behind the context's scheduler, whatever proxy stands before it. A bean only where the scheduler is. */
public interface EngineAccess {

    /** Returns the present engine. Do not keep it: a test on virtual time gets a new one for each test method. */
    Engine engine();

    /** Calls back now with the present engine, and with each that replaces it, before that one has any task. */
    void onEngine(Consumer<Engine> action);

    /** Wraps a repeating task as the scheduler wraps its own: in its error handler and its decorator. */
    Work work(Runnable task);
}
