package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;

/** The engine behind the context's scheduler, whatever proxy stands before it. A bean only where the scheduler is. */
@FunctionalInterface
public interface EngineAccess {

    Engine engine();
}
