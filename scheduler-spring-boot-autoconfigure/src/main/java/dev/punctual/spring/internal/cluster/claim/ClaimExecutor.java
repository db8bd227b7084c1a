package dev.punctual.spring.internal.cluster.claim;

import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The executor that db-scheduler is given. For each due row, in order and on its polling thread, it submits a step that
 * picks and executes; a step does not say which row it is for, so the repository says beforehand. Stopping this stops
 * the helpers, and leaves the scheduler's pool alone.
 */
final class ClaimExecutor extends AbstractExecutorService {

    private final ExecutorService helpers;

    // Touched by the polling thread alone.
    private Set<QueuedClaim> offered = Set.of();
    private Iterator<QueuedClaim> coming = Collections.emptyIterator();

    ClaimExecutor(ExecutorService helpers) {
        this.helpers = helpers;
    }

    /** Says whose steps come next. Tasks that were due before, and are not now, leave the queue. */
    void expect(List<QueuedClaim> claims) {
        Set<QueuedClaim> due = new LinkedHashSet<>(claims);
        offered.stream().filter(queuedClaim -> !due.contains(queuedClaim)).forEach(QueuedClaim::withdraw);
        offered = due;
        coming = due.iterator();
    }

    @Override
    public void execute(Runnable pickAndExecute) {
        coming.next().offer(pickAndExecute);
    }

    @Override
    public void shutdown() {
        helpers.shutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return helpers.shutdownNow();
    }

    @Override
    public boolean isShutdown() {
        return helpers.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return helpers.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return helpers.awaitTermination(timeout, unit);
    }
}
