package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.time.Timebase;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What all the tasks of one engine have in common. */
final class EngineContext {

    final Timebase timebase;
    final Pool watchdog;
    final Clocks clocks;
    final ClockChecker clockChecker;
    final CronPrefetcher prefetcher;
    final StartPermits permits = new StartPermits();
    final EngineListeners listeners = new EngineListeners();

    /** Numbers each entry into a queue, which is the order of tasks with one deadline. */
    final AtomicLong queueings = new AtomicLong();

    /** Hears, outside every lock, of a task that has ended and has no run left. */
    final Consumer<LiveTask> onLeave;

    // Set while the application starts.
    volatile @Nullable StateStore store;
    volatile @Nullable String schedulerName;
    volatile @Nullable BiConsumer<String, TaskEvent> events;

    EngineContext(EngineSettings settings, Timebase timebase, Runnable afterClockStep, Consumer<LiveTask> onLeave) {
        this.timebase = timebase;
        this.watchdog =
                new Pool(PoolSettings.fixed(1, settings.watchdogThreads()), timebase, Timebase.Role.WATCHDOG, null);
        this.clocks = new Clocks(timebase);
        this.clockChecker = new ClockChecker(clocks, timebase, watchdog, settings.clockCheckInterval(), afterClockStep);
        this.prefetcher = new CronPrefetcher(timebase, watchdog);
        this.onLeave = onLeave;
    }

    long seedFor(String name) {
        return timebase.seed() + name.hashCode() * 0x9E3779B97F4A7C15L;
    }

    void publish(String name, TaskEvent event) {
        BiConsumer<String, TaskEvent> consumer = events;
        if (consumer != null) {
            consumer.accept(name, event);
        }
    }
}
