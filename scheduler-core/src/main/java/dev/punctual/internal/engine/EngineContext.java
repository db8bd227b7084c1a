package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What all the tasks of one engine have in common. */
final class EngineContext {

    final Timebase timebase;
    final Pool watchdog;
    final Clocks clocks;
    final ClockChecker clockChecker;

    final StartPermits permits = new StartPermits();
    final EngineListeners listeners = new EngineListeners();

    /** The names of the keyed methods, in either scope. */
    final Set<String> keyedMethods = ConcurrentHashMap.newKeySet();

    private final Map<String, KeyTally> tallies = new ConcurrentHashMap<>();

    /** Hears, outside every lock, of a task that has ended and has no run left. */
    final Consumer<TaskDriver> onLeave;

    // Set while the application starts.
    volatile Fleet fleet;
    volatile @Nullable StateStore store;
    volatile @Nullable String schedulerName;
    volatile @Nullable BiConsumer<String, LogEntry> events;

    EngineContext(EngineSettings settings, Timebase timebase, Runnable refreshAll, Consumer<TaskDriver> onLeave) {
        this.timebase = timebase;
        this.watchdog = new Pool(
                PoolSettings.fixed(1, settings.watchdogThreads()), timebase, Timebase.ThreadRole.WATCHDOG, null);
        this.clocks = new Clocks(timebase);
        this.clockChecker = new ClockChecker(clocks, timebase, watchdog, settings.clockCheckInterval(), refreshAll);

        this.onLeave = onLeave;
        this.fleet = new Fleet(timebase, refreshAll);
    }

    KeyTally tallyOf(String method) {
        return tallies.computeIfAbsent(method, KeyTally::new);
    }

    /** Returns the method's name for that of a key, and any other name as it is. */
    String groupOf(String name) {
        return keyedMethods.stream()
                .filter(method -> name.startsWith(method) && name.startsWith(".", method.length()))
                .findFirst()
                .orElse(name);
    }

    long seedFor(String name) {
        return timebase.seed() + name.hashCode() * 0x9E3779B97F4A7C15L;
    }

    /** Tells meters and the application's log what a step did. Call it outside every lock. */
    void report(String name, String group, List<LogEntry> entries) {
        for (int index = 0; index < entries.size(); index++) {
            LogEntry entry = entries.get(index);
            if (entry instanceof LogEntry.Started started && started.isFire()) {
                listeners.started(group, started.lateness());
            } else if (entry instanceof LogEntry.Ended ended) {
                listeners.ended(group, ended.outcome(), ended.duration());
            } else if (entry instanceof LogEntry.Warning warning) {
                Log.about(
                        name,
                        Nanos.toInstant(warning.due()),
                        warning.isError() ? () -> Log.error(warning.line(), null) : () -> Log.warn(warning.line()));
            }
        }
    }

    void publish(String name, LogEntry event) {
        BiConsumer<String, LogEntry> consumer = events;
        if (consumer != null) {
            consumer.accept(name, event);
        }
    }
}
