package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;

/**
 * What all the cluster tasks of one process have in common.
 *
 * @param reserved the same table, on the connection that the application cannot take
 * @param warnOfRestore is told of each row that has gone back to an earlier revision
 * @param helpers the threads that wait on the database, so that the scheduler's workers do not
 */
record ReplicaContext(
        ReplicaName identity,
        ClusterTimings timings,
        DatabaseClock clock,
        TaskTable table,
        TaskTable reserved,
        DatabaseHealth health,
        DueRowPoller poller,
        RowRefresher refresher,
        TaskHistories histories,
        Runnable warnOfRestore,
        EngineListener listeners,
        BiConsumer<String, TaskEvent> events,
        ExecutorService helpers) {

    /** Returns the name that runs show. */
    String name() {
        return identity.getName();
    }
}
