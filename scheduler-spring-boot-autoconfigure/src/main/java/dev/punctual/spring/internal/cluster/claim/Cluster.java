package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.TaskSpec;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;

/** This process's part in its cluster. An interface, so that naming it loads nothing of JDBC or db-scheduler. */
public interface Cluster extends AutoCloseable {

    ScheduledFuture<?> schedule(TaskSpec spec);

    /** Returns what the health indicator shows, without blocking. */
    Map<String, Object> health();

    @Override
    void close();
}
