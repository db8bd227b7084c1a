package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.engine.TaskListener;
import java.util.concurrent.ExecutorService;

/**
 * What all the cluster tasks of one process have in common.
 *
 * @param name as runs show it
 * @param helpers the threads that wait on the database, so that the scheduler's workers do not
 */
record Replica(
        String name,
        Timings timings,
        DatabaseClock clock,
        TaskTable table,
        Contact contact,
        Lookout lookout,
        Readings readings,
        TaskListener listeners,
        ExecutorService helpers) {}
