package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.rules.TaskSnapshot;

/** Reads tasks for health and gauges, whose cost must not grow with the keys in a database. */
public final class Snapshots {

    private Snapshots() {}

    /** Returns a snapshot whose silence is exact. A keyed method's counts may be old. */
    public static TaskSnapshot withoutTotals(NamedTask task) {
        return task instanceof KeyedMethod method ? method.snapshotWithoutTotals() : task.snapshot();
    }
}
