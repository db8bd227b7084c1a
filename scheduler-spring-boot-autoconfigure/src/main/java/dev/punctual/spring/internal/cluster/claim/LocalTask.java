package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;

/**
 * A cluster task as this replica has it.
 *
 * @param declaration the part that it publishes
 * @param digest of that
 * @param berth the threads that it runs on here
 */
record LocalTask(TaskSpec spec, Declaration declaration, long digest, PoolAccess berth) {}
