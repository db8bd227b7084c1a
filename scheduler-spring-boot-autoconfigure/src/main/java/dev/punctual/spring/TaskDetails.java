package dev.punctual.spring;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@link TaskControl#details} reads beyond a task's {@link TaskStatus}. Methods may be added to this interface and
 * to those inside it, so implement them only in tests.
 */
public interface TaskDetails {

    /** {@return the task's status at the same instant} */
    TaskStatus status();

    /** {@return the run in progress} */
    Optional<RunInProgress> running();

    /** {@return who paused the task, for as long as it is paused, even while a run goes on} */
    Optional<Pause> paused();

    /** {@return what the latest failed attempt threw} */
    Optional<Fault> lastError();

    /** {@return the fault that ended the task, such as a trigger that threw} */
    Optional<Fault> endedBy();

    /** {@return the latest fire that has succeeded} */
    Optional<Success> lastSuccess();

    /** {@return the last 20 actions, oldest first} */
    List<Action> actions();

    /** {@return how many runs a lock, such as ShedLock's, kept from doing their work} */
    long lockedOut();

    /** A run that has not ended. */
    interface RunInProgress {

        /** {@return the instant of its fire, or of the request for a manual run} */
        Instant due();

        /** {@return when it started} */
        Instant start();

        /** {@return its latest note, if it has left one} */
        @Nullable
        String note();

        /** {@return how far it has come, if it has said} */
        @Nullable
        Progress progress();

        /** {@return the name of its thread, or null unless it is on a thread of this process} */
        @Nullable
        String thread();

        /** {@return up to 40 frames of that thread, innermost first} */
        List<String> stack();
    }

    /** What a run has said with {@link dev.punctual.CurrentFire#progress}. */
    interface Progress {

        /** {@return the items that are done} */
        long done();

        /** {@return the items in all} */
        long total();
    }

    /** A pause in force. */
    interface Pause {

        /** {@return who asked and how, or null if an earlier release stored the pause} */
        @Nullable
        String by();

        /** {@return when it began, or null if an earlier release stored the pause} */
        @Nullable
        Instant at();

        /** {@return the reason, if one was given} */
        @Nullable
        String reason();

        /** {@return whether the fires in it are skipped or held} */
        TaskControl.PausedFires fires();

        /** {@return null for the task's own pause, and otherwise {@code all}, {@code group <name>} or {@code method <name>}} */
        @Nullable
        String scope();

        /** {@return when it ends by itself, or null for never} */
        @Nullable
        Instant until();
    }

    /** An exception, as text of a bounded size. */
    interface Fault {

        /** {@return when it was thrown} */
        Instant time();

        /** {@return the name of its class} */
        String type();

        /** {@return its message, if it had one} */
        @Nullable
        String message();

        /** {@return up to five causes as {@code type: message}, outermost first and the root cause last} */
        List<String> causes();

        /** {@return up to 40 frames, innermost first; those of libraries are cut before the application's} */
        List<String> stack();
    }

    /** The successes so far. */
    interface Success {

        /** {@return the instant of the latest fire that has succeeded} */
        Instant due();

        /** {@return when the latest successful run ended} */
        Instant end();
    }

    /** An action that was applied. */
    interface Action {

        /** {@return who asked and how, such as {@code admin over HTTP} or {@code from code}} */
        String by();

        /** {@return when} */
        Instant at();

        /** {@return the action as a request spells it, such as {@code pause}} */
        String action();

        /** {@return its arguments in words, if it had any} */
        @Nullable
        String detail();
    }
}
