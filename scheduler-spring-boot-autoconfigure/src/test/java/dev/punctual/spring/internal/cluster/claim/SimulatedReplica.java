package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataAccessResourceFailureException;

/**
 * A replica with the real {@link Rows}, {@link Claim}s, commands, log and groups, but no thread: each call of {@link
 * #step} does one thing that one of its threads might do next. Its calls to the database can fail, lose their replies, be
 * overtaken by other replicas, or be the last that it makes.
 */
final class SimulatedReplica implements Rows.Host, SimulatedDatabase.Weather, ClusterJob.Threads {

    /** Ends a step where it stands. */
    private static final class Killed extends Error {

        private static final long serialVersionUID = 1L;

        Killed() {
            super(null, null, false, false);
        }
    }

    /** A claim, and its attempt once that has started. */
    private static final class Held {

        final Claim claim;
        SimulatedCluster.Attempt attempt;

        Held(Claim claim) {
            this.claim = claim;
        }
    }

    private static final RuntimeException RESET = new DataAccessResourceFailureException("Connection reset");
    private static final int MOST_CLAIMS = 3;

    final Rows rows;
    final Map<String, ClusterJob> jobs = new TreeMap<>();
    boolean isAlive = true;
    boolean isInStep;
    long frozenUntil;

    private final SimulatedCluster cluster;
    private final SimulatedDatabase.Connection connection;
    private final String name;
    private final long since;
    private final List<Held> held = new ArrayList<>();
    private SharedPauses pauses;

    SimulatedReplica(SimulatedCluster cluster, String name, Map<String, Declaration> declarations) {
        this.cluster = cluster;
        this.name = name;
        this.since = cluster.now;
        this.pauses = cluster.pauses;
        this.connection = cluster.database.new Connection(this);
        this.rows = new Rows(
                connection,
                new ClusterGroups(connection, this::now, ClusterTimings.STANDARD, job -> {}),
                this,
                ClusterTimings.STANDARD);
        declarations.forEach((job, declaration) -> jobs.put(
                job, new ClusterJob(job, job.equals(SimulatedCluster.METHOD), 0, declaration, this, () -> pauses)));
    }

    /** Takes a step, and says whether it came to its end. */
    boolean attempt(Runnable step) {
        if (!isAlive || isInStep || cluster.now < frozenUntil) {
            return false;
        }
        isInStep = true;
        try {
            step.run();
            return true;
        } catch (DataAccessException failure) {
            return false;
        } catch (Killed killed) {
            kill();
            return false;
        } finally {
            isInStep = false;
        }
    }

    void kill() {
        isAlive = false;
        held.stream().filter(claim -> claim.attempt != null).forEach(claim -> cluster.going.remove(claim.attempt));
    }

    void step() {
        attempt(() -> {
            int choice = cluster.random.nextInt(10);
            if (choice == 0) {
                keepUp();
            } else if (held.isEmpty() || (choice < 3 && held.size() < MOST_CLAIMS)) {
                poll();
            } else {
                goOn(held.get(cluster.random.nextInt(held.size())));
            }
        });
    }

    /** db-scheduler renews a claim while its attempt lasts. */
    void renewClaims() {
        if (isAlive && cluster.now >= frozenUntil) {
            held.stream()
                    .filter(claim -> claim.attempt != null
                            && !claim.claim.isEnding()
                            && cluster.now - claim.attempt.start() >= rows.timings.heartbeat())
                    .forEach(claim -> cluster.database.renew(claim.claim.row, cluster.now));
        }
    }

    private void keepUp() {
        pauses = cluster.pauses;
        rows.groups.review(job -> true);
        for (String instance : cluster.database.withCommands()) {
            rows.applyWaiting(jobOf(instance), List.of(instance));
        }
        for (Row dead : connection.call(() -> cluster.database.claimedBefore(now() - rows.timings.heartbeatLimit()))) {
            if (find(dead).isEmpty()) {
                Claim.takeOver(dead, jobOf(dead.instance()), rows);
            }
        }
        ClusterJob task = jobs.get(SimulatedCluster.STEADY);
        if (rows.groups.isWaiting(task)) {
            rows.noteStarving(task, task.name);
        }
    }

    private void poll() {
        connection
                .call(() -> cluster.database.claim(name, now(), this::offers))
                .ifPresent(row -> held.add(new Held(new Claim(row, jobOf(row.instance()), rows))));
    }

    private boolean offers(String instance, long dueAt) {
        ClusterJob job = jobOf(instance);
        return job.runsHere()
                && !rows.groups.isWaiting(job)
                && (job.sharedPause(now()) == null || dueAt <= OpenRow.despitePause(now()));
    }

    private void goOn(Held next) {
        Claim claim = next.claim;
        if (claim.isEnding()) {
            storeEnd(next);
        } else if (next.attempt == null) {
            AttemptStart start = cluster.random.nextInt(12) == 0 ? null : claim.start();
            if (start == null) {
                claim.handBack(true);
            } else {
                next.attempt = cluster.started(claim, start);
            }
        } else if (cluster.random.nextInt(3) == 0) {
            claim.review();
        } else {
            boolean fails = cluster.random.nextInt(6) == 0;
            AttemptResult result = fails
                    ? AttemptResult.failed(Outcome.FAILURE, new Failure(Nanos.toInstant(now()), "boom", "a;\n%"))
                    : AttemptResult.SUCCESS;
            cluster.ended(next.attempt, !fails);
            claim.end(run -> new TaskEvent.AttemptEnded(run, result, false));
        }
    }

    private void storeEnd(Held ended) {
        List<Held> together = held.stream()
                .filter(other ->
                        other.claim.isEnding() && !other.claim.wasReviewed() && cluster.triedTogether.add(other.claim))
                .toList();
        if (together.isEmpty()) {
            ended.claim.storeEnd();
            held.remove(ended);
        } else if (!Claim.storeEnds(together.stream().map(other -> other.claim).toList())
                .isEmpty()) {
            held.removeAll(together);
        }
    }

    ClusterJob jobOf(String instance) {
        return jobs.get(ClusterJob.ownerOf(instance));
    }

    private Optional<Held> find(Row row) {
        return held.stream()
                .filter(own ->
                        own.claim.row.instance().equals(row.instance()) && own.claim.row.version() == row.version())
                .findFirst();
    }

    @Override
    public void beforeCall() {
        if (cluster.befalls(12)) {
            cluster.stepAnother();
        }
        if (cluster.befalls(60)) {
            throw RESET;
        }
    }

    @Override
    public void afterCall() {
        if (cluster.befalls(150)) {
            throw new Killed();
        }
        if (cluster.befalls(400)) {
            frozenUntil = Nanos.NEVER;
            cluster.goOnWithout(rows.timings.heartbeatLimit());
            frozenUntil = 0;
        }
        if (cluster.befalls(30)) {
            throw RESET;
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long now() {
        return cluster.now;
    }

    @Override
    public long inTouchSince() {
        return since;
    }

    @Override
    public long newLogId() {
        return cluster.random.nextLong() >>> 1 | 1;
    }

    @Override
    public void report(ClusterJob job, String task, List<LogEntry> entries) {
        entries.forEach(entry -> cluster.heard(task, entry));
    }

    @Override
    public void expect(ClusterJob job, long wakeAt) {}

    @Override
    public long startOf(Row row) {
        return find(row).map(own -> own.claim.startedAt()).orElse(0L);
    }

    @Override
    public void commandWaits(ClusterJob job, String instance) {}

    @Override
    public long openSince() {
        return since;
    }

    @Override
    public List<String> blockersSince(long time) {
        return List.of();
    }

    @Override
    public long runElsewhereSince(ClusterJob job, long heardAfter) {
        return Nanos.NEVER;
    }
}
