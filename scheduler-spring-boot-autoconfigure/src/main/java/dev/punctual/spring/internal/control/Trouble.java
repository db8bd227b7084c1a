package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.Comparator;
import java.util.stream.Stream;

/** What is wrong with a task or a key, worst first. Each lasts, so that a live list does not shuffle at every run. */
public enum Trouble {
    ENDED_BY_A_FAULT,
    SILENT,
    FAILING,
    MISSING_FIRES,
    PAUSED,
    NONE,
    OUT_OF_USE;

    /** Returns the tasks with the worst first, and of equals the one that has missed most. Ties keep their order. */
    public static Stream<ManagedTask> worstFirst(Stream<ManagedTask> tasks) {
        record Ranked(ManagedTask task, Trouble trouble, long missed) {}
        return tasks.map(task -> {
                    // A method's rank depends on its totals.
                    TaskSnapshot seen = task instanceof KeyedMethod ? task.snapshot() : task.glance();
                    return new Ranked(task, of(seen), seen.fires().missed());
                })
                .sorted(Comparator.comparing(Ranked::trouble)
                        .thenComparing(Comparator.comparingLong(Ranked::missed).reversed()))
                .map(Ranked::task);
    }

    public static Trouble of(TaskSnapshot task) {
        if (task.endedBy() != null) {
            return ENDED_BY_A_FAULT;
        } else if (task.silenceExceeded()) {
            return SILENT;
        } else if (task.state() != State.DISABLED && task.lastRunFailed()) {
            return FAILING;
        } else if (task.state() == State.DISABLED || task.state() == State.FINISHED) {
            return OUT_OF_USE;
        } else if (task.fires().missed() > 0) {
            return MISSING_FIRES;
        }
        return task.paused() != null ? PAUSED : NONE;
    }
}
