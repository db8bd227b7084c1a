package dev.punctual.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * The threads that a task competes for. Tasks with equal placements share them, unless one has a dedicated thread.
 *
 * @param scheduler the bean's name, or null for the context's main Punctual scheduler
 * @param pool null for the scheduler's main pool
 * @param threads the most that can run at once
 * @param watched whether the scheduler is not Punctual's
 */
public record Placement(
        @Nullable String scheduler, @Nullable String pool, int threads, boolean watched) {

    /** Says how to give the tasks this many threads, as the end of "To cure it, ...". */
    public String advice(int size) {
        if (scheduler != null) {
            return "give the scheduler bean '" + scheduler + "' " + size + " threads";
        }
        return "set scheduling." + (pool == null ? "pool" : "pools." + pool) + ".size=" + size;
    }
}
