package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.Work;
import java.util.function.Consumer;
import org.springframework.scheduling.support.TaskUtils;

/** The engine behind the context's scheduler, whatever proxy stands before it. A bean only where the scheduler is. */
@FunctionalInterface
public interface EngineAccess {

    /** Returns the present engine. Do not keep it: a test on virtual time gets a new one for each test method. */
    Engine engine();

    /** Calls back now with the present engine, and with each that replaces it, before that one has any task. */
    default void onEngine(Consumer<Engine> action) {
        action.accept(engine());
    }

    /** Wraps a repeating task as the scheduler wraps its own: in its error handler and its decorator. */
    default Work work(Runnable task) {
        return new HandledWork(task, TaskUtils.getDefaultErrorHandler(true));
    }
}
