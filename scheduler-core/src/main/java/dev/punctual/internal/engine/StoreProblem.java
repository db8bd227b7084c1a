package dev.punctual.internal.engine;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Trouble with the place where tasks keep their state.
 *
 * @param task null where it concerns all
 * @param until null while it is still so
 */
public record StoreProblem(
        @Nullable String task,
        String reason,
        Instant from,
        @Nullable Instant until) {}
