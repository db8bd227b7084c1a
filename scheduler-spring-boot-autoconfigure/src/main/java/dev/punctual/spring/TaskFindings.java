package dev.punctual.spring;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link TaskControl#findings} has found: at most 100 findings, the worst first. It cannot be changed. Methods may be
 * added to this interface, so implement it only in tests.
 */
public interface TaskFindings extends List<TaskFindings.Finding> {

    /** {@return how many there are, with those that are not in this list} */
    long total();

    /** {@return whether there were too many to count them all} */
    boolean totalIsLowerBound();

    /** What is wrong, or has been. */
    enum Kind {
        /** The database or the state directory cannot be read or written, or a stored state is damaged. */
        STORE,
        /** A fault has ended the task. */
        ENDED,
        /** It is or was past its {@code max-silence}. */
        SILENT,
        /** It is a cluster task or keyed method that is on, and that no live replica runs. */
        UNATTENDED,
        /** It had runs that did not succeed. */
        FAILED,
        /** It lost fires. */
        MISSED,
        /** A run has taken over a minute, and ten times its expected or usual length if it has one. */
        STUCK,
        /** It is paused. */
        PAUSED,
        /** It is switched off. */
        DISABLED
    }

    /**
     * One thing that is wrong with a task or a key, or has been.
     *
     * @param kind what it is
     * @param task the name of the task or key, or null where a store's trouble concerns all
     * @param from when it began, or now if that is not known
     * @param to when it last happened, or now for a state that lasts
     * @param ongoing whether it is still so, as when the last run failed
     * @param count how many fires were lost or runs have failed, or null for another kind or if that is not known
     * @param reason why fires were lost, the message of the latest error, or the reason of a pause
     * @param blockedBy the tasks behind starved fires, the worst first
     */
    record Finding(
            Kind kind,
            @Nullable String task,
            Instant from,
            Instant to,
            boolean ongoing,
            @Nullable Long count,
            @Nullable String reason,
            List<String> blockedBy) {}
}
