package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;

/** This process's part in its cluster. An interface, so that naming it loads nothing of JDBC or db-scheduler. */
public interface Cluster extends AutoCloseable {

    /**
     * Schedules a task.
     *
     * @param runsOn whose threads run it
     * @param fromMethod whether it is a {@code @Scheduled} method, rather than a call from code
     */
    ScheduledFuture<?> schedule(TaskSpec spec, Engine runsOn, boolean fromMethod);

    MethodKeys open(KeyedSpec method);

    /** Returns the declared schedule of each task that has a row, as the state's text has it. */
    Map<String, String> storedSchedules();

    /** Returns what the health indicator shows, without blocking. */
    Map<String, Object> health();

    /** Returns the last outages of the database, and whatever keeps this replica from reading it now. */
    List<StoreProblem> problems();

    /** Leaves the cluster and closes its own connections, as a CRaC checkpoint needs, unless a run still needs it. */
    void stop();

    /** After a stop, joins under a new name: copies that are restored from one checkpoint must not share one. */
    void restart();

    @Override
    void close();
}
