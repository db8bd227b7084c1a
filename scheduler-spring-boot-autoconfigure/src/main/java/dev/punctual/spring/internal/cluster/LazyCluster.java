package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.cluster.claim.Cluster;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.StoredSchedules;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import dev.punctual.spring.internal.registration.ClusterScope;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.context.SmartLifecycle;

/** Joins the cluster when the first task needs it. */
public final class LazyCluster
        implements ClusterScope, MethodKeys.InCluster, HealthDetails, StoredSchedules, SmartLifecycle {

    private final Supplier<Cluster> singleton;
    private final BooleanSupplier isAskedFor;

    /** Set by any thread that schedules, always to the same object. */
    private volatile @Nullable Cluster joined;

    /** Written by the thread that starts or stops the context. */
    private volatile boolean running;

    /** Why a replica with scheduling switched off could not join, as in a test with no database. */
    private volatile @Nullable StoreProblem notJoined;

    /** Takes what makes the cluster, and what says whether any key asks for cluster scope. */
    LazyCluster(Supplier<Cluster> singleton, BooleanSupplier isAskedFor) {
        this.isAskedFor = isAskedFor;
        this.singleton = singleton;
    }

    @Override
    public ScheduledFuture<?> schedule(TaskSpec spec, Engine runsOn, boolean fromMethod) {
        return join().schedule(spec, runsOn, fromMethod);
    }

    @Override
    public MethodKeys open(KeyedSpec method) {
        return join().open(method);
    }

    @Override
    public boolean tryToJoin() {
        if (joined == null && notJoined == null) {
            try {
                join();
            } catch (BeanCreationException failure) {
                Throwable cause = Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause)
                        .filter(InvalidSettingException.class::isInstance)
                        .findFirst()
                        .orElse(failure);
                notJoined = new StoreProblem(null, String.valueOf(cause.getMessage()), Instant.now(), null);
                Log.warn(
                        "With scheduling.enabled=false this replica starts all the same, but can neither show nor steer cluster tasks. "
                                + cause.getMessage());
            }
        }
        return joined != null;
    }

    @Override
    public List<StoreProblem> storeProblems() {
        Cluster cluster = joined;
        return cluster == null ? Optional.ofNullable(notJoined).stream().toList() : cluster.problems();
    }

    @Override
    public Optional<String> whyNotJoined() {
        return Optional.ofNullable(joined == null ? notJoined : null).map(StoreProblem::reason);
    }

    /** The task that was renamed may have been the only one in cluster scope, so this may have to join. */
    @Override
    public Map<String, String> byTask() {
        try {
            return joined != null || isAskedFor.getAsBoolean() ? join().storedSchedules() : Map.of();
        } catch (BeanCreationException notSetUp) {
            return Map.of();
        }
    }

    private Cluster join() {
        Cluster cluster = joined;
        if (cluster == null) {
            cluster = singleton.get();
            joined = cluster;
        }
        return cluster;
    }

    @Override
    public Map<String, Object> details() {
        Cluster cluster = joined;
        StoreProblem problem = notJoined;
        if (cluster == null && problem != null) {
            return Map.of("cluster", Map.of("database", "down", "error", problem.reason()));
        }
        return cluster == null ? Map.of() : cluster.health();
    }

    @Override
    public void start() {
        running = true;
        Optional.ofNullable(joined).ifPresent(Cluster::restart);
    }

    @Override
    public void stop() {
        running = false;
        Optional.ofNullable(joined).ifPresent(Cluster::stop);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Starts before the scheduler and stops after it, yet while Boot's CRaC support has the pool open, in phase 0. */
    @Override
    public int getPhase() {
        return 1;
    }
}
