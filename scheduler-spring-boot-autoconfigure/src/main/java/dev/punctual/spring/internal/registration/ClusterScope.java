package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.TaskSpec;
import java.util.concurrent.ScheduledFuture;

/** Takes the engine's place for every task in cluster scope, also one that is disabled or has no schedule. */
@FunctionalInterface
public interface ClusterScope {

    /**
     * Schedules a task whose runs take their threads from the given engine, which may be a second scheduler's.
     *
     * @param fromMethod whether it is a {@code @Scheduled} method, and not a call from code
     */
    ScheduledFuture<?> schedule(TaskSpec spec, Engine engine, boolean fromMethod);

    /**
     * Joins the cluster if it can, and says whether it has. It is for a replica that needs none in order to start.
     *
     * @param ifJoinedLater is called on another thread, should this try fail and a later one succeed
     */
    default boolean tryToJoin(Runnable ifJoinedLater) {
        return true;
    }
}
