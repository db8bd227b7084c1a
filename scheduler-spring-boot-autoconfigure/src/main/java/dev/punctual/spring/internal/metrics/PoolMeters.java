package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/** The meters of the scheduler as a whole. */
final class PoolMeters implements MeterBinder {

    private static final Tags EXECUTOR = Tags.of("name", "taskScheduler");

    private final EngineAccess access;

    PoolMeters(EngineAccess access) {
        this.access = access;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        bindOurs(registry);
        bindBoots(registry);
    }

    private void bindOurs(MeterRegistry registry) {
        gauge("scheduling.queue.depth", PoolStats::depth, "Tasks in the delay queue, due or not")
                .register(registry);
        gauge("scheduling.queue.overdue", PoolStats::overdue, "Tasks that are due and wait for a thread")
                .register(registry);
        gauge("scheduling.pool.size", PoolStats::size, "Live threads").register(registry);
        gauge("scheduling.pool.active", PoolStats::active, "Threads that are running a task")
                .register(registry);
        TimeGauge.builder("scheduling.queue.lag", access, TimeUnit.NANOSECONDS, reading(PoolMeters::lagNanos))
                .description("How long the oldest due task has waited for a thread")
                .register(registry);
        Gauge.builder(
                        "scheduling.cron.missed",
                        access,
                        present -> present.engine().cronMissed())
                .description("Cron fires missed since start, by all tasks")
                .register(registry);
    }

    /** Boot gives these to its own scheduler. Their units are part of the exported names, so they are Boot's too. */
    private void bindBoots(MeterRegistry registry) {
        PoolSettings pool = access.engine().settings().pool();
        FunctionCounter.builder("executor.completed", access, reading(PoolStats::completed))
                .description("Tasks that have run to their end")
                .baseUnit(BaseUnits.TASKS)
                .tags(EXECUTOR)
                .register(registry);
        bindBoots(registry, BaseUnits.TASKS, gauge("executor.queued", PoolStats::depth, "Tasks in the queue"));
        bindBoots(
                registry,
                BaseUnits.TASKS,
                gauge("executor.queue.remaining", stats -> Integer.MAX_VALUE, "Tasks that the queue has room for"));
        bindBoots(registry, BaseUnits.THREADS, gauge("executor.active", PoolStats::active, "Threads running a task"));
        bindBoots(registry, BaseUnits.THREADS, gauge("executor.pool.size", PoolStats::size, "Live threads"));
        bindBoots(registry, BaseUnits.THREADS, gauge("executor.pool.core", stats -> pool.size(), "Threads it keeps"));
        bindBoots(registry, BaseUnits.THREADS, gauge("executor.pool.max", stats -> pool.maxSize(), "Threads at most"));
    }

    private static void bindBoots(MeterRegistry registry, String unit, Gauge.Builder<EngineAccess> gauge) {
        gauge.baseUnit(unit).tags(EXECUTOR).register(registry);
    }

    private Gauge.Builder<EngineAccess> gauge(String name, ToDoubleFunction<PoolStats> value, String description) {
        return Gauge.builder(name, access, reading(value)).description(description);
    }

    private static ToDoubleFunction<EngineAccess> reading(ToDoubleFunction<PoolStats> value) {
        return access -> value.applyAsDouble(access.engine().stats());
    }

    private static double lagNanos(PoolStats stats) {
        return (double) stats.lag().toNanos();
    }
}
