package dev.punctual.internal.engine;

/** What a task does. */
@FunctionalInterface
public interface Work {

    /** Makes one attempt. A throw fails it; the last attempt's throw fails a one-time task's future, or is logged. */
    void run(Attempt attempt) throws Throwable;

    /** The attempt in progress. */
    interface Attempt {

        /** Says whether a failure now would be final, with no retry to follow. */
        boolean isLast();

        /** Records a failure that the work has dealt with, so that the engine neither logs it nor fails a future. */
        void failed(Throwable failure);
    }
}
