package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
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
 * @param engine whose they are
 * @param fromMethod whether it is a {@code @Scheduled} method, rather than a call from code
 */
record LocalTask(TaskSpec spec, long digest, PoolAccess threads, Engine engine, boolean fromMethod) {

    static LocalTask of(TaskSpec spec, Engine engine, boolean fromMethod) {
        return new LocalTask(spec, digestOf(spec), engine.poolAccess(spec), engine, fromMethod);
    }

    LocalTask with(TaskSpec changed) {
        return new LocalTask(changed, digestOf(changed), threads, engine, fromMethod);
    }

    /** Returns the digest of a row's declaration, which mostly is this replica's. */
    long digestOf(Declaration stored) {
        return stored.equals(Declaration.of(spec.schedule(), spec.settings()))
                ? digest
                : StateCodec.digest(spec.name(), stored);
    }

    /** Says whether a caller has asked for one run at an instant. A method's initial delay names no instant. */
    boolean isAtInstant() {
        return !fromMethod && spec.schedule() instanceof Schedule.Once;
    }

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
