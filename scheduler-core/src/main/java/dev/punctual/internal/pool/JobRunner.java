package dev.punctual.internal.pool;

import java.util.concurrent.Future;

/**
 * Runs one-time work that is no {@code Runnable}, or that needs something done around it, with no wrapper object for each
 * job. A pool takes one runner, so keep it in a field.
 *
 * @param <W> the type of the work
 */
@FunctionalInterface
public interface JobRunner<W> {

    /**
     * Runs the work on a worker. What it throws goes to the future alone.
     *
     * @param deadline the monotonic time at which the work was due
     * @param self the job's future
     */
    void run(W work, long deadline, Future<?> self) throws Exception;
}
