package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether this replica is in touch with the database, and since when.
 *
 * <p>Silence counts as much as failure: a connection pool may block for half a minute before it admits that the
 * database is gone. All state is guarded by this object's lock, and nothing is logged under it.
 */
public final class DatabaseHealth {

    /** The two things that a replica does all the time. A database that has become read-only fails only the second. */
    public enum Probe {
        READ,
        WRITE
    }

    private static final int MOST_OUTAGES = 20;

    private final LongSupplier clock;
    private final long longestSilence;
    private final long grace;

    private final Map<Probe, String> failures = new EnumMap<>(Probe.class);
    private final OnceAMinute outageWarnings = new OnceAMinute();
    private final OnceAMinute statementWarnings = new OnceAMinute();
    private final Deque<StoreProblem> endedOutages = new ArrayDeque<>();

    /** The outage that goes on, once a probe has failed in it. */
    private @Nullable StoreProblem outage;

    private long since;
    private long lastRead;
    private boolean warnedOfOutage;

    public DatabaseHealth(LongSupplier clock, ClusterTimings timings) {
        this.clock = clock;
        this.longestSilence = 3 * timings.longestScanGap();
        this.grace = 2 * timings.heartbeat();
        this.since = clock.getAsLong();
        this.lastRead = since;
    }

    public void succeeded(Probe probe) {
        if (recordSuccess(probe)) {
            Log.info("The database is back, and cluster tasks go on");
        }
    }

    /** Returns whether an outage that was logged is over. */
    private synchronized boolean recordSuccess(Probe probe) {
        long now = clock.getAsLong();
        if (!isUp()) {
            since = now;
        }
        failures.remove(probe);
        if (probe == Probe.READ) {
            lastRead = now;
        }
        if (outage != null && isUp()) {
            if (endedOutages.size() == MOST_OUTAGES) {
                endedOutages.removeFirst();
            }
            endedOutages.add(new StoreProblem(null, outage.reason(), outage.from(), Nanos.toInstant(now)));
            outage = null;
        }
        boolean over = warnedOfOutage && isUp();
        warnedOfOutage &= !over;
        return over;
    }

    public void failed(Probe probe, RuntimeException failure) {
        String reason = Sql.reason(failure);
        if (recordFailure(probe, reason)) {
            Log.warn("Cluster tasks wait for the database, and node tasks go on: " + reason);
        }
    }

    /** Returns whether to log it: once an outage, and once a minute at most if the database comes and goes. */
    private synchronized boolean recordFailure(Probe probe, String reason) {
        failures.put(probe, reason);
        outage = outageOf(reason);
        boolean warn = !warnedOfOutage && outageWarnings.allows(clock.getAsLong());
        warnedOfOutage |= warn;
        return warn;
    }

    /** Takes note of another statement's failure. It is left to the next probe to say whether this is an outage. */
    public void statementFailed(String action, Throwable failure) {
        if (recordStatementFailure()) {
            Log.warn("Could not " + action + ", and will try again: " + Sql.reason(failure));
        }
    }

    private synchronized boolean recordStatementFailure() {
        return isUp() && statementWarnings.allows(clock.getAsLong());
    }

    public synchronized boolean isUp() {
        return failures.isEmpty() && clock.getAsLong() - lastRead <= longestSilence;
    }

    /** Returns the time since which contact has been unbroken, or {@link Nanos#NEVER} while it is broken. */
    public synchronized long unbrokenSince() {
        return isUp() ? since : Nanos.NEVER;
    }

    /** Says whether contact has lasted long enough for others that were cut off too to have renewed their claims. */
    public synchronized boolean mayJudgeOthers() {
        return isUp() && clock.getAsLong() - since >= grace;
    }

    /** Says whether the database has failed a probe, rather than just been slow to answer one. */
    public synchronized boolean hasFailed() {
        return !failures.isEmpty();
    }

    /** Returns why the database counts as down, if it does. */
    public synchronized Optional<String> problem() {
        return isUp()
                ? Optional.empty()
                : failures.values().stream().findFirst().or(() -> Optional.of("no answer"));
    }

    /** Returns the last outages, and the one that goes on. */
    public synchronized List<StoreProblem> outages() {
        return Stream.concat(endedOutages.stream(), problem().map(this::outageOf).stream())
                .toList();
    }

    private StoreProblem outageOf(String reason) {
        return new StoreProblem(
                null,
                "The cluster's database: " + reason,
                outage == null ? Nanos.toInstant(lastRead) : outage.from(),
                null);
    }

    private static final class OnceAMinute {

        private long next = Long.MIN_VALUE;

        boolean allows(long now) {
            boolean allowed = now >= next;
            if (allowed) {
                next = now + 60 * Nanos.SECOND;
            }
            return allowed;
        }
    }
}
