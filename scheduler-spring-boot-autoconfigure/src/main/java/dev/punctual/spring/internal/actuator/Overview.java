package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.findings.Findings;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.rules.SharedPauses;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * The scheduler and one page of its tasks.
 *
 * @param now the scheduler's clock, which a browser's may be far from
 * @param instance changes when the application restarts
 * @param watchingOnly whether no scheduler is ours, so that {@code pool} and {@code queue} have no task
 * @param pools the named ones
 * @param cluster the state of the cluster's database, as in health
 * @param state that of the state directory, as in health
 * @param paused the pause of everything
 * @param runningHere the cluster runs on this replica
 * @param replicas those that are alive, in a cluster
 * @param total the tasks on all pages
 */
public record Overview(
        String now,
        String instance,
        String startedAt,
        boolean writable,
        boolean watchingOnly,
        PoolView pool,
        Queue queue,
        List<PoolView> pools,
        @Nullable Object cluster,
        @Nullable Object state,
        @Nullable Object paused,
        boolean draining,
        int runningHere,
        Object groups,
        @Nullable Object replicas,
        long cronMissed,
        @Nullable Object findings,
        @Nullable Long findingsTotal,
        @Nullable Boolean findingsTotalIsLowerBound,
        int total,
        List<TaskJson> tasks)
        implements OperationResponseBody {

    /** What stays the same from one request to the next. */
    record Server(
            String instance,
            Instant startedAt,
            boolean writable,
            boolean watchingOnly,
            Iterable<HealthDetails> stores) {}

    /**
     * A pool's threads. Only a named pool has its name and its queue here.
     *
     * @param size live threads, which are started as work needs them
     * @param configuredSize null, as is {@code maxSize}, where there is no limit
     */
    public record PoolView(
            @Nullable String name,
            int size,
            int active,
            @Nullable Integer configuredSize,
            @Nullable Integer maxSize,
            boolean virtualThreads,
            @Nullable Queue queue) {

        static PoolView of(@Nullable String name, PoolSettings settings, PoolStats stats) {
            return new PoolView(
                    name,
                    stats.size(),
                    stats.active(),
                    limit(settings.size()),
                    limit(settings.threadPerRun() ? settings.size() : settings.maxSize()),
                    settings.threadPerRun(),
                    name == null ? null : Queue.of(stats));
        }

        static @Nullable Integer limit(int threads) {
            return threads == Integer.MAX_VALUE || threads < 1 ? null : threads;
        }
    }

    /** Queued tasks, those of them that are due, and the longest wait. */
    public record Queue(int depth, int overdue, String lag) {

        static Queue of(PoolStats stats) {
            return new Queue(stats.depth(), stats.overdue(), stats.lag().toString());
        }
    }

    static Overview of(Engine engine, TaskQuery query, Server server, Findings.@Nullable Report findings) {
        Clock clock = engine.timebase().clock();
        TaskQuery.Listing page = query.pageOf(engine, clock.instant());
        PoolStats stats = engine.stats();
        Map<String, Object> stores = new HashMap<>();
        server.stores().forEach(store -> stores.putAll(store.details()));
        Fleet fleet = engine.fleet();
        return new Overview(
                clock.instant().toString(),
                server.instance(),
                server.startedAt().toString(),
                server.writable(),
                server.watchingOnly(),
                PoolView.of(null, engine.settings().pool(), stats),
                Queue.of(stats),
                namedPools(engine),
                stores.get("cluster"),
                stores.get("state"),
                fleet.pauseOf(SharedPauses.ALL).map(Json::of).orElse(null),
                fleet.isDraining(),
                fleet.runningHere(),
                Json.of(fleet.groups()),
                Optional.ofNullable(fleet.replicas()).map(Json::of).orElse(null),
                engine.cronMissedAnywhere(),
                findings == null ? null : Json.of(findings.worst()),
                findings == null ? null : findings.total(),
                findings == null ? null : findings.totalIsLowerBound(),
                Math.toIntExact(page.total()),
                page.tasks());
    }

    private static List<PoolView> namedPools(Engine engine) {
        Map<String, PoolStats> stats = engine.poolStats();
        return new TreeMap<>(engine.settings().namedPools())
                .entrySet().stream()
                        .map(pool -> PoolView.of(
                                pool.getKey(), pool.getValue(), Objects.requireNonNull(stats.get(pool.getKey()))))
                        .toList();
    }
}
