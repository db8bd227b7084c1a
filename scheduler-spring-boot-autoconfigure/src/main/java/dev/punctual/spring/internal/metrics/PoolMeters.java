package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/** The meters of the scheduler as a whole. */
final class PoolMeters implements MeterBinder {

    private final EngineAccess access;

    PoolMeters(EngineAccess access) {
        this.access = access;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        bindOurs(registry);
        EngineSettings settings = access.engine().settings();
        new ExecutorMeters(access, "taskScheduler", settings.pool(), Engine::stats).bindTo(registry);
        settings.namedPools()
                .forEach((name, pool) -> new ExecutorMeters(
                                access,
                                "scheduling." + name,
                                pool,
                                engine -> Objects.requireNonNull(
                                        engine.poolStats().get(name)))
                        .bindTo(registry));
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
