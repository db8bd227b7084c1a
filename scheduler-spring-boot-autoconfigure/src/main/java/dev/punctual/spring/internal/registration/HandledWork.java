package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Work;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Objects;
import org.springframework.util.ErrorHandler;

/** Runs a task and, once no retry is left, gives its failure to the error handler. What that throws is thrown on. */
record HandledWork(Runnable task, ErrorHandler handler) implements Work {

    @Override
    public void run(AttemptHandle attempt) throws Throwable {
        try {
            task.run();
        } catch (Throwable thrown) {
            handle(failureIn(thrown), attempt);
        }
    }

    /** Spring wraps a checked exception that a method throws. */
    static Throwable failureIn(Throwable thrown) {
        return thrown instanceof UndeclaredThrowableException checked
                ? Objects.requireNonNullElse(checked.getUndeclaredThrowable(), thrown)
                : thrown;
    }

    void handle(Throwable failure, AttemptHandle attempt) throws Throwable {
        if (!attempt.isLast()) {
            throw failure;
        }
        handler.handleError(failure);
        attempt.failed(failure);
    }
}
