package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import java.util.concurrent.ScheduledFuture;

/** Takes the engine's place for every task in cluster scope, also one that is disabled or has no schedule. */
@FunctionalInterface
public interface ClusterScope {

    ScheduledFuture<?> schedule(TaskSpec spec);
}
