package dev.punctual.spring;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hears what happens to named tasks. Declare a bean, and override what you need.
 *
 * <pre>
 * &#64;Component
 * class Paging implements TaskListener {
 *     &#64;Override
 *     public void failed(FailedEvent event) {
 *         pager.send(event.task() + " failed: " + event.error().message());
 *     }
 * }
 * </pre>
 *
 * <p>Each listener is called on a thread of its own, in the order of each task's events, so one that is slow or throws
 * delays no task and no other listener. Up to 10,000 events wait for it. Further ones are dropped, and counted in the
 * meter {@code scheduling.listener.dropped}. In a cluster one replica hears of each event.
 *
 * <p>Methods may be added to the events, so implement those only in tests.
 */
public interface TaskListener {

    /**
     * A run has started. A retry is no new run.
     *
     * @param event the run
     */
    default void started(StartedEvent event) {}

    /**
     * A run has succeeded.
     *
     * @param event the run
     */
    default void succeeded(EndedEvent event) {}

    /**
     * A run has failed, timed out or crashed, and has no retry left.
     *
     * @param event the run and its error
     */
    default void failed(FailedEvent event) {}

    /**
     * A task has begun to miss fires. Further misses in the same stretch are not told.
     *
     * @param event the stretch so far
     */
    default void missed(MissedEvent event) {}

    /**
     * A task has gone longer than its {@code max-silence} with no success. This is told once, until it has recovered.
     *
     * @param event the length of the silence
     */
    default void silent(SilentEvent event) {}

    /**
     * A task has succeeded for the first time after a failed run or a silence. This follows {@link #succeeded}.
     *
     * @param event the run that succeeded
     */
    default void recovered(EndedEvent event) {}

    /**
     * An action such as a pause was applied to a task.
     *
     * @param event who did what
     */
    default void steered(SteeredEvent event) {}

    /**
     * A fault outside its work, such as a trigger that threw, has ended a task. It does not run again until a restart.
     *
     * @param event the fault
     */
    default void endedByFault(FaultEvent event) {}

    /** What all events have. */
    interface Event {

        /** {@return the task's name} */
        String task();

        /** {@return when it happened, which may be well before the listener is called} */
        Instant time();
    }

    /** The start of a run. */
    interface StartedEvent extends Event {

        /** {@return the instant of its fire, or of the request for a manual run} */
        Instant due();

        /** {@return whether it was asked for with {@code run} or {@code replay}} */
        boolean manual();
    }

    /** The end of a run. */
    interface EndedEvent extends Event {

        /** {@return the run, its retries included} */
        TaskStatus.Run run();

        /** {@return the last note that the run left, or null if it left none} */
        default @Nullable String note() {
            return run().note();
        }

        /** {@return whether it was asked for with {@code run} or {@code replay}} */
        boolean manual();
    }

    /** The end of a run that did not succeed. */
    interface FailedEvent extends EndedEvent {

        /** {@return what its last attempt threw, or passed to {@link dev.punctual.CurrentFire#fail}} */
        TaskDetails.Fault error();
    }

    /** The beginning of a stretch of fires that are lost for one reason. */
    interface MissedEvent extends Event {

        /** {@return the first fire that was lost} */
        Instant first();

        /** {@return how many were lost when the stretch was first noticed} */
        long count();

        /** {@return why} */
        TaskStatus.MissReason reason();

        /** {@return the tasks that held the threads, if the fires were starved} */
        List<String> blockedBy();
    }

    /** A silence that has passed its limit. */
    interface SilentEvent extends Event {

        /** {@return the time since the last success, paused and disabled time aside} */
        Duration silence();
    }

    /** The end of a task that was meant to go on. */
    interface FaultEvent extends Event {

        /** {@return what ended it} */
        TaskDetails.Fault error();
    }

    /** An action that was applied. */
    interface SteeredEvent extends Event {

        /** {@return who did what} */
        TaskDetails.Action action();
    }
}
