package dev.punctual.internal.engine;

import java.util.List;

/** The tasks of an engine on virtual time before any has run, for each test that shares the engine to start from. */
public final class Checkpoint {

    private final Engine engine;
    private final List<TaskFuture> futures;

    public Checkpoint(Engine engine) {
        this.engine = engine;
        this.futures = engine.liveTasks().stream().map(LiveTask::future).toList();
    }

    /**
     * Cancels every task, forgets every record, and schedules the checkpoint's tasks anew under their old futures.
     *
     * @param rewindTime lets the interrupted runs end, and sets the clock back
     */
    public void restore(Runnable rewindTime) {
        if (engine.isShutdown()) {
            return;
        }
        engine.liveTasks().forEach(LiveTask::abort);
        engine.pool().retireAddedThreads();
        rewindTime.run();
        engine.forgetThePast();
        for (TaskFuture future : futures) {
            future.standFor(engine.admit(future.task().spec()));
        }
    }
}
