package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives one pool the meters that Boot gives its own scheduler. Units are part of exported names, so they are Boot's too.
 * A meter holds its function strongly and its source weakly, so nothing in this record may lead to the context.
 *
 * @param pool null where the sizes are not known
 * @param stats gives null until the pool's scheduler has been made
 */
record ExecutorMeters(String name, @Nullable PoolSettings pool, Function<Engine, @Nullable PoolStats> stats) {

    void bindTo(MeterRegistry registry, EngineAccess access) {
        FunctionCounter.builder("executor.completed", access, reading(PoolStats::completed))
                .description("Tasks that have run to their end")
                .baseUnit(BaseUnits.TASKS)
                .tags(Tags.of("name", name))
                .register(registry);
        Stream.of(
                        gauge("executor.queued", BaseUnits.TASKS, PoolStats::depth, "Tasks in the queue"),
                        gauge(
                                "executor.queue.remaining",
                                BaseUnits.TASKS,
                                now -> Integer.MAX_VALUE,
                                "Tasks that the queue has room for"),
                        gauge("executor.active", BaseUnits.THREADS, PoolStats::active, "Threads running a task"),
                        gauge("executor.pool.size", BaseUnits.THREADS, PoolStats::size, "Live threads"),
                        gauge(
                                "executor.pool.core",
                                BaseUnits.THREADS,
                                now -> pool == null ? Double.NaN : pool.size(),
                                "Threads it keeps"),
                        gauge(
                                "executor.pool.max",
                                BaseUnits.THREADS,
                                now -> pool == null ? Double.NaN : pool.maxSize(),
                                "Threads at most"))
                .forEach(gauge -> gauge.apply(access).register(registry));
    }

    private Function<EngineAccess, Gauge.Builder<EngineAccess>> gauge(
            String meter, String unit, ToDoubleFunction<PoolStats> value, String description) {
        return access -> Gauge.builder(meter, access, reading(value))
                .description(description)
                .baseUnit(unit)
                .tag("name", name);
    }

    private ToDoubleFunction<EngineAccess> reading(ToDoubleFunction<PoolStats> value) {
        return present -> {
            PoolStats now = stats.apply(present.engine());
            return now == null ? 0 : value.applyAsDouble(now);
        };
    }
}
