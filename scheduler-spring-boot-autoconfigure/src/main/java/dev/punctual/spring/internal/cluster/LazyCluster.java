package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.spring.internal.cluster.claim.Cluster;
import dev.punctual.spring.internal.registration.ClusterScope;
import java.util.Map;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Joins the cluster when the first task needs it. */
public final class LazyCluster implements ClusterScope, HealthDetails {

    private final Supplier<Cluster> singleton;

    /** Set by any thread that schedules, always to the same object. */
    private volatile @Nullable Cluster joined;

    LazyCluster(Supplier<Cluster> singleton) {
        this.singleton = singleton;
    }

    @Override
    public ScheduledFuture<?> schedule(TaskSpec spec) {
        Cluster cluster = joined;
        if (cluster == null) {
            cluster = singleton.get();
            joined = cluster;
        }
        return cluster.schedule(spec);
    }

    @Override
    public Map<String, Object> details() {
        Cluster cluster = joined;
        return cluster == null ? Map.of() : cluster.health();
    }
}
