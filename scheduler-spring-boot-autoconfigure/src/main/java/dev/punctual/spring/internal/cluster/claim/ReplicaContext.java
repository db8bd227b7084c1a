package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What all the cluster tasks of one process have in common.
 *
 * @param reserved the same table, on the connection that the application cannot take
 * @param warnOfRestore is told of each row that has gone back to an earlier revision
 * @param helpers the threads that wait on the database, so that the scheduler's workers do not
 * @param counts gives a task its counts, which the keys of a method share
 * @param onOpen is applied to each state as it is read from its row
 */
record ReplicaContext(
        ReplicaName identity,
        ClusterTimings timings,
        DatabaseClock clock,
        TaskTable table,
        TaskTable reserved,
        DatabaseHealth health,
        RowPoller poller,
        RowRefresher refresher,
        TaskHistories histories,
        Runnable warnOfRestore,
        EngineListener listeners,
        BiConsumer<String, TaskEvent> events,
        ExecutorService helpers,
        Supplier<ReplicaCounts> counts,
        Consumer<TaskState> onOpen) {

    /** Returns the name that runs show. */
    String name() {
        return identity.getName();
    }
}
