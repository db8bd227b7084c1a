package dev.punctual.spring.internal.cluster.store;

import dev.punctual.PunctualExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * The cluster's own threads, none of which runs a task. A transaction, a tenant and a read-only flag all live in
 * thread-locals, and these threads have none of the application's, inherited or not. Connections are opened on them, so
 * no wrapper around the {@code DataSource} can hand us a caller's connection, or route us by the caller.
 */
public final class ClusterThreads {

    /** Ends each thread after a second's rest, and so needs no shutdown. */
    private static final Executor FOR_CALLERS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), named("helper", true));

    private ClusterThreads() {}

    public static ThreadFactory named(String role, boolean daemon) {
        AtomicInteger made = new AtomicInteger();
        return body -> {
            Thread thread = new ClusterThread(body, "punctual-cluster-" + role + "-" + made.incrementAndGet());
            thread.setDaemon(daemon);
            return thread;
        };
    }

    public static ScheduledExecutorService timer(String role, int size) {
        return PunctualExecutor.builder()
                .poolSize(size)
                .threadFactory(named(role, true))
                .build();
    }

    static <T> CompletableFuture<T> begin(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, FOR_CALLERS);
    }

    /** Does the work on one of these threads. An interrupt does not end the wait, so a write's outcome is known. */
    static <T> T call(Supplier<T> work) {
        if (Thread.currentThread() instanceof ClusterThread) {
            return work.get();
        }
        return join(begin(work));
    }

    public static void execute(Runnable work) {
        FOR_CALLERS.execute(work);
    }

    /** Waits through interrupts, and throws what the work threw. */
    static <T> T join(CompletableFuture<T> work) {
        try {
            return work.join();
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof Error error) {
                throw error;
            }
            throw failed.getCause() instanceof RuntimeException failure ? failure : failed;
        }
    }

    private static final class ClusterThread extends Thread {

        ClusterThread(Runnable body, String name) {
            super(null, body, name, 0, false);
        }
    }
}
