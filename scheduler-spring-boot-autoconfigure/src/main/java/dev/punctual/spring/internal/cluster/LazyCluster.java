package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.Cluster;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.StoredSchedules;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import dev.punctual.spring.internal.registration.ClusterScope;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.context.SmartLifecycle;

/** Joins the cluster when the first task needs it. */
public final class LazyCluster
        implements ClusterScope, MethodKeys.InCluster, HealthDetails, StoredSchedules, SmartLifecycle {

    private static final long LONGEST_WAIT_TO_JOIN = 30 * Nanos.SECOND;

    private final Supplier<Cluster> singleton;
    private final Supplier<Engine> engine;

    /** What is to be shown once a later try has joined. Guarded by itself. */
    private final Deque<Runnable> onceJoined = new ArrayDeque<>();

    private final BooleanSupplier isAskedFor;

    /** Set by any thread that schedules, always to the same object. */
    private volatile @Nullable Cluster joined;

    /** Written by the thread that starts or stops the context. */
    private volatile boolean running;

    /** Why a replica with scheduling switched off could not join, until it shows all that it has left out. */
    private volatile @Nullable StoreProblem notJoined;

    /** Takes what makes the cluster, and what says whether any key asks for cluster scope. */
    LazyCluster(Supplier<Cluster> singleton, BooleanSupplier isAskedFor, Supplier<Engine> engine) {
        this.engine = engine;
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
    public boolean tryToJoin(Runnable ifJoinedLater) {
        if (joined == null && notJoined == null) {
            try {
                join();
            } catch (BeanCreationException failure) {
                Log.warn(
                        "With scheduling.enabled=false this replica starts all the same, but can neither show nor steer cluster tasks. "
                                + noteFailure(failure, Nanos.SECOND));
            }
        }
        synchronized (onceJoined) {
            boolean hasJoined = joined != null;
            if (!hasJoined) {
                onceJoined.add(ifJoinedLater);
            }
            return hasJoined;
        }
    }

    @Override
    public List<StoreProblem> storeProblems() {
        Cluster cluster = joined;
        return Stream.concat(
                        Stream.ofNullable(notJoined), cluster == null ? Stream.empty() : cluster.problems().stream())
                .toList();
    }

    /** Plans another try if the database may yet come up, or get its tables. Returns the reason. */
    private String noteFailure(RuntimeException failure, long wait) {
        List<Throwable> causes = Stream.iterate((Throwable) failure, Objects::nonNull, Throwable::getCause)
                .toList();
        String reason = String.valueOf(causes.stream()
                .filter(InvalidSettingException.class::isInstance)
                .findFirst()
                .orElse(failure)
                .getMessage());
        StoreProblem before = notJoined;
        notJoined = new StoreProblem(null, reason, before == null ? Instant.now() : before.from(), null);
        engine.get().fleet().couldNotJoin(reason);
        if (causes.stream().anyMatch(SQLException.class::isInstance)) {
            CompletableFuture.delayedExecutor(wait, TimeUnit.NANOSECONDS, ClusterThreads::execute)
                    .execute(() -> tryAgain(Math.min(2 * wait, LONGEST_WAIT_TO_JOIN)));
        }
        return reason;
    }

    private void tryAgain(long nextWait) {
        if (engine.get().isShutdown()) {
            return;
        }
        try {
            join();
            for (Runnable step = nextStep(); step != null; step = nextStep()) {
                step.run();
                synchronized (onceJoined) {
                    onceJoined.remove();
                }
            }
            notJoined = null;
        } catch (RuntimeException failure) {
            noteFailure(failure, nextWait);
        }
    }

    private @Nullable Runnable nextStep() {
        synchronized (onceJoined) {
            return onceJoined.peek();
        }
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
