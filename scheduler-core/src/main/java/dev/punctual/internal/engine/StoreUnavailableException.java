package dev.punctual.internal.engine;

import org.jspecify.annotations.Nullable;

/** An action was refused because the place where the task's state is kept is out of reach. It may succeed later. */
public final class StoreUnavailableException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    public StoreUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
