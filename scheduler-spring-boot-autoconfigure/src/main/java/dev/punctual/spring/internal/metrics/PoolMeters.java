package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.spring.internal.control.OwnSchedulers;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.springframework.beans.factory.ListableBeanFactory;

/** The meters of the scheduler as a whole. */
final class PoolMeters implements MeterBinder {

    private final EngineAccess access;
    private final ListableBeanFactory beans;

    PoolMeters(EngineAccess access, ListableBeanFactory beans) {
        this.access = access;
        this.beans = beans;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder(
                        "scheduling.cron.missed",
                        access,
                        present -> present.engine().cronMissed())
                .description("Cron fires missed since start, by all tasks")
                .register(registry);
        OwnSchedulers schedulers = OwnSchedulers.in(beans);
        if (!schedulers.isEmpty()) {
            bindGauges(registry);
            executors(schedulers.beanNames()).forEach(executor -> executor.bindTo(registry, access));
        }
    }

    private List<ExecutorMeters> executors(List<String> schedulers) {
        EngineSettings settings = access.engine().settings();
        // Where another scheduler has the default name, Boot gives that one the meters under it.
        String main = beans.containsBean(OwnSchedulers.DEFAULT_NAME) ? schedulers.get(0) : OwnSchedulers.DEFAULT_NAME;
        List<ExecutorMeters> all = new ArrayList<>();
        all.add(new ExecutorMeters(main, settings.pool(), Engine::stats));
        settings.namedPools()
                .forEach((name, pool) -> all.add(new ExecutorMeters(
                        "scheduling." + name, pool, engine -> engine.poolStats().get(name))));
        for (String other : schedulers.subList(1, schedulers.size())) {
            all.add(new ExecutorMeters(other, null, engine -> engine.poolStats().get(other)));
        }
        return all;
    }

    private void bindGauges(MeterRegistry registry) {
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
    }

    private Gauge.Builder<EngineAccess> gauge(String name, ToDoubleFunction<PoolStats> value, String description) {
        return Gauge.builder(name, access, reading(value)).description(description);
    }

    private static ToDoubleFunction<EngineAccess> reading(ToDoubleFunction<PoolStats> value) {
        return access -> value.applyAsDouble(access.engine().statsOfAllSchedulers());
    }

    private static double lagNanos(PoolStats stats) {
        return (double) stats.lag().toNanos();
    }
}
