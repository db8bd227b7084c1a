package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.EngineListener;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import java.util.concurrent.ExecutorService;

/**
 * What all the cluster tasks of one process have in common.
 *
 * @param name as runs show it
 * @param helpers the threads that wait on the database, so that the scheduler's workers do not
 */
record ReplicaContext(
        String name,
        ClusterTimings timings,
        DatabaseClock clock,
        TaskTable table,
        DatabaseHealth contact,
        DueRowPoller lookout,
        RowRefresher readings,
        EngineListener listeners,
        ExecutorService helpers) {}
