package dev.punctual.internal.engine;

import dev.punctual.internal.time.Timebase;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * What all the tasks of one engine have in common.
 *
 * @param queueings numbers each entry into a queue, which is the order of tasks with one deadline
 * @param onLeave hears, outside every lock, of a task that has ended and has no run left
 */
record EngineContext(
        Timebase timebase,
        Clocks clocks,
        ClockChecker clockWatch,
        CronPrefetcher lookahead,
        StartPermits gate,
        EngineListener listeners,
        LongAdder cronMissed,
        AtomicLong queueings,
        Consumer<LiveTask> onLeave) {}
