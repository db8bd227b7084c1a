package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.JdbcStore;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.springframework.dao.DataAccessException;

/** What a replica does by the clock: look ahead in the table, look after its claims, and apply commands that are left. */
final class Upkeep {

    private static final int MOST_SEEN = 64;

    /** An overloaded replica has many tasks waiting, and must not add a write for each of them to its load. */
    private static final int MOST_STARVING_AT_ONCE = 50;

    private final Replica replica;
    private final ClusterTimings timings;

    private final AtomicBoolean isApplying = new AtomicBoolean();

    // Each is touched by one step alone.
    private long nextLook;
    private long nextStarvingNote;

    private long nextGroupNote;

    Upkeep(Replica replica) {
        this.replica = replica;
        this.timings = replica.rows.timings;

        repeat(this::watchClaims, timings.shortestScanGap() / 2);
    }

    /** Repeats the steps, each on a thread of its own, so that one that waits for the database holds up no other. */
    void start(Runnable sweep) {
        repeat(this::lookIfDue, timings.shortestScanGap() / 2);
        repeat(this::awaitPlaces, timings.shortestScanGap());
        repeat(sweep, timings.longestScanGap());
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void repeat(Runnable step, long gap) {
        Runnable guarded = () -> {
            try {
                step.run();
            } catch (RuntimeException | Error failure) {
                // An executor ends a repetition that throws.
                Log.error("The upkeep of cluster '" + replica.cluster + "' failed, and will be tried again.", failure);
            }
        };
        replica.timer.scheduleWithFixedDelay(guarded, 0, gap, TimeUnit.NANOSECONDS);
    }

    private void watchClaims() {
        replica.lanes.forEach(lane -> lane.handBackAfter(timings.shortestScanGap()));
        replica.runner.watch();
        replica.sql.connections().cancelOverdue();
        if (replica.isAtRest()) {
            // A run or a statement may outlast the stop, and so leave a connection behind.
            replica.sql.connections().disconnect();
        }
        if (!replica.withCommands.isEmpty() && replica.isConnected()) {
            inBackground(() -> replica.applyCommands(List.copyOf(replica.withCommands)));
        }
    }

    /** One query finds what comes due in each lane before the next look, and whether commands wait. */
    private void lookIfDue() {
        long now = replica.now();
        boolean clockWentBack = nextLook - now > timings.longestScanGap();
        if ((now < nextLook && !replica.looksSoon && !clockWentBack) || replica.isAtRest()) {
            return;
        }
        replica.looksSoon = false;
        nextLook = now + timings.longestScanGap();
        List<Lane> open = new ArrayList<>();
        List<String> conditions = new ArrayList<>();
        for (Lane lane : replica.lanes) {
            Lane.Offer offer = lane.offer.get();
            if (offer != null) {
                open.add(lane);
                conditions.add(offer.condition());
            }
        }
        Set<Long> ids = replica.members.values().stream()
                .map(member -> member.job().lane)
                .collect(Collectors.toCollection(TreeSet::new));
        ids.add(replica.store.laneOf(""));
        JdbcStore.Look found;
        try {
            found = replica.store.lookAhead(conditions, nextLook + timings.shortestScanGap(), MOST_SEEN, ids);
            // Before this replica counts as in touch, and so before it claims anything after an outage.
            if (replica.pauses.follow(found.pauses())) {
                replica.offersChanged();
                ClusterThreads.execute(replica.engine.fleet()::followCluster);
            }
            replica.health.succeeded(DatabaseHealth.Probe.READ);
        } catch (RuntimeException failure) {
            replica.health.failed(DatabaseHealth.Probe.READ, failure);
            replica.sql.connections().disconnect();
            return;
        }
        for (int index = 0; index < open.size(); index++) {
            long place = index;
            expect(
                    open.get(index),
                    found.due().stream().filter(due -> due.lane() == place).toList(),
                    now);
        }
        List<Long> withCommands = found.withCommands();
        if (!withCommands.isEmpty()) {
            inBackground(() -> withCommands.forEach(this::applyAll));
        }
    }

    private void expect(Lane lane, List<JdbcStore.Due> coming, long now) {
        if (coming.isEmpty()) {
            return;
        }
        lane.waitsFor(ClusterJob.taskNameOf(coming.get(0).instance()));
        coming.stream().mapToLong(due -> Math.max(now, due.time())).distinct().forEach(lane::expect);
        if (coming.size() == MOST_SEEN) {
            // There are more than were read, so the lane polls at short gaps until the next look.
            long gap = timings.shortestScanGap() / 10;
            for (long time = Math.max(now, coming.get(MOST_SEEN - 1).time()) + gap;
                    time < nextLook + timings.shortestScanGap();
                    time += gap) {
                lane.expect(time);
            }
        }
        if (lane.hasWaitedFor(timings.shortestScanGap())
                && Math.abs(now - nextStarvingNote) >= timings.heartbeat() / 2) {
            nextStarvingNote = now;
            List<String> starving = coming.stream()
                    .filter(due -> due.time() <= now)
                    .map(JdbcStore.Due::instance)
                    .toList();
            ClusterThreads.execute(
                    () -> starving.stream().limit(MOST_STARVING_AT_ONCE).forEach(this::noteStarving));
        }
    }

    /** A task that waits for a place in its group has its losses stored meanwhile, as one that waits for a thread has. */
    private void awaitPlaces() {
        replica.reviewGroups();
        long now = replica.now();
        if (Math.abs(now - nextGroupNote) >= timings.heartbeat() / 2) {
            nextGroupNote = now;
            replica.rows.groups.waiting().stream()
                    .filter(job -> !job.isKeyed)
                    .limit(MOST_STARVING_AT_ONCE)
                    .forEach(job -> noteStarving(job.name));
        }
    }

    private void noteStarving(String instance) {
        ClusterJob job = replica.jobOf(instance);
        try {
            if (job != null && replica.health.isUp()) {
                replica.rows.noteStarving(job, instance);
            }
        } catch (DataAccessException | UnreadableRowException failure) {
            replica.health.statementFailed(
                    "bring the row of task '" + ClusterJob.taskNameOf(instance) + "' up to date", failure);
        }
    }

    /** A replica that died between its commit and its own turn leaves commands behind. */
    private void applyAll(long lane) {
        try {
            List<String> some = replica.store.withCommands(lane, " ");
            while (!some.isEmpty() && !replica.isStopped) {
                replica.applyCommands(some);
                some.forEach(instance ->
                        Optional.ofNullable(replica.runner.find(instance)).ifPresent(HeldClaim::reviewSoon));
                some.forEach(replica.withCommands::remove);
                some = replica.store.withCommands(lane, some.get(some.size() - 1));
            }
        } catch (DataAccessException failure) {
            replica.health.statementFailed("read the commands that wait", failure);
        }
    }

    private void inBackground(Runnable applying) {
        if (isApplying.compareAndSet(false, true)) {
            ClusterThreads.execute(() -> {
                try {
                    applying.run();
                } finally {
                    isApplying.set(false);
                }
            });
        }
    }
}
