package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;

/**
 * A cluster task as this replica has it.
 *
 * @param digest of its declaration
 * @param threads those that it runs on here
 */
record LocalTask(TaskSpec spec, long digest, PoolAccess threads) {

    static long digestOf(TaskSpec spec) {
        Schedule schedule = spec.schedule();
        if (schedule instanceof Schedule.Custom || (schedule instanceof Schedule.Cron cron && cron.zone() == null)) {
            String key = "scheduling.tasks." + spec.name();
            throw ClusterSetupErrors.because(
                    "the schedule of '" + spec.name() + "' is a Trigger built in code, which cannot be stored",
                    "Give it " + key + ".cron (and zone), fixed-rate or fixed-delay, or set " + key + ".scope=node.");
        }
        return StateCodec.digest(spec.name(), Declaration.of(schedule, spec.settings()));
    }
}
