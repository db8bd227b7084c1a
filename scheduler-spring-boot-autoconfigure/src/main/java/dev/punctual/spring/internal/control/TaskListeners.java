package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Passes the engine's events to the listener beans. With no listener it starts no thread and the engine publishes nothing.
 *
 * <p>A task enters its misses and its silence only when it runs or is read. So that they are heard of while they happen,
 * every node task is read once a second. The cluster reviews its own rows.
 */
public final class TaskListeners {

    private static final long POLL_INTERVAL = Nanos.SECOND;
    private static final long LONGEST_WAIT_AT_CLOSE = 5 * Nanos.SECOND;

    private final List<ListenerQueue> queues = new ArrayList<>();
    private final EngineAccess access;
    private final AtomicReference<@Nullable Pool> poller = new AtomicReference<>();

    public TaskListeners(EngineAccess access, Map<String, TaskListener> listeners, DroppedEvents dropped) {
        this.access = access;
        if (!listeners.isEmpty()) {
            Timebase timebase = access.engine().timebase();
            listeners.forEach((name, listener) -> queues.add(new ListenerQueue(
                    name, listener, oneThread("punctual-listener-" + name + "-", timebase), timebase, dropped)));
            access.onEngine(this::follow);
        }
    }

    public void close() throws InterruptedException {
        if (queues.isEmpty()) {
            return;
        }
        replacePoller(null);
        long deadline = access.engine().timebase().nanoTime() + LONGEST_WAIT_AT_CLOSE;
        for (ListenerQueue queue : queues) {
            queue.close(deadline);
        }
    }

    private void follow(Engine engine) {
        engine.onEvent(this::publish);
        Pool thread = oneThread("punctual-events-", engine.timebase());
        replacePoller(thread);
        pollSoon(engine, thread);
    }

    private void publish(String task, LogEntry event) {
        if (ListenerCalls.isForListeners(event)) {
            queues.forEach(queue -> queue.offer(task, event));
        }
    }

    private void pollSoon(Engine engine, Pool thread) {
        try {
            thread.at(engine.timebase().nanoTime() + POLL_INTERVAL, () -> {
                pollSoon(engine, thread);
                queues.forEach(ListenerQueue::warnOfDrops);
                engine.settleNodeTasks();
            });
        } catch (RejectedExecutionException closed) {
            // The application is closing.
        }
    }

    private void replacePoller(@Nullable Pool next) {
        Pool replaced = poller.getAndSet(next);
        if (replaced != null) {
            replaced.shutdownNow();
        }
    }

    private static Pool oneThread(String namePrefix, Timebase timebase) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(namePrefix);
        threads.setDaemon(true);
        return new Pool(PoolSettings.fixed(1, threads), timebase, Timebase.ThreadRole.WATCHDOG, null);
    }
}
