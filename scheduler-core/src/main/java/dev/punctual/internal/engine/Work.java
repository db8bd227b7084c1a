package dev.punctual.internal.engine;

/** What a task does. */
@FunctionalInterface
public interface Work {

    /** Makes one attempt. A throw fails it; the last attempt's throw fails a one-time task's future, or is logged. */
    void run(AttemptHandle attempt) throws Throwable;

    /** Returns work whose call only starts what it does, on a thread where that cannot be followed. */
    static Work handingOver(Work call) {
        return attempt -> {
            call.run(attempt);
            attempt.handedOver(false);
        };
    }

    /** Work that other replicas run too, behind a lock that knows nothing of fires. */
    record Locked(Work work) implements Work {

        @Override
        public void run(AttemptHandle attempt) throws Throwable {
            work.run(attempt);
        }
    }

    /** The attempt in progress. Any thread may call it. */
    interface AttemptHandle {

        /** Says whether a failure now would be final, with no retry to follow. */
        boolean isLast();

        /** Records a failure that the work has dealt with, so that the engine neither logs it nor fails a future. */
        void failed(Throwable failure);

        /** Records that a lock kept the work from running. */
        void lockedOut();

        /**
         * Records that the work goes on where it cannot be followed, so that its outcome is unknown.
         *
         * @param earlierWorkReturned whether work that was handed over before has been seen to return since
         */
        void handedOver(boolean earlierWorkReturned);

        /** Sets what a timeout or an interrupt does besides interrupting the thread. It is called on a thread of its own. */
        void onInterrupt(Runnable cancel);

        /** Says that the work goes on after {@link Work#run} returns. A throw from that still ends the attempt. */
        Deferred defer();
    }

    /** Work that ends on another thread. */
    interface Deferred {

        /**
         * Makes the calling thread the one that does the work: it gets the {@code CurrentFire}, the MDC and any
         * interrupt. Returns the step that undoes this, for the same thread to take.
         */
        Runnable enter();

        /** Ends the attempt, with what was passed to {@link AttemptHandle#failed} or {@link AttemptHandle#lockedOut}, if anything. */
        void end();
    }
}
