package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.engine.Berth;
import dev.punctual.internal.engine.TaskSpec;

/**
 * A cluster task as this replica has it.
 *
 * @param declaration the part that it publishes
 * @param digest of that
 * @param berth the threads that it runs on here
 */
record Local(TaskSpec spec, Declaration declaration, long digest, Berth berth) {}
