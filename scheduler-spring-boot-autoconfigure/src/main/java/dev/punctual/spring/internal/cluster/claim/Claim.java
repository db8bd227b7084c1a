package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Waiting;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a replica does with a row that db-scheduler has claimed for it: start what is due, store the state if the run is
 * long, and end the claim with the state after it. It has no thread. One thread starts and ends it, and another may
 * review it meanwhile; this object's lock keeps them apart.
 *
 * <p>A short run is written once, at its end. Should its replica die, whoever finds the claim dead takes the same step
 * from the same text at the time of the claim, and so learns which fire crashed.
 */
final class Claim {

    /** Ends a claim through db-scheduler. It throws if the row is no longer as it was claimed, or if it cannot tell. */
    @FunctionalInterface
    interface Release {
        void with(Content content);
    }

    final Row row;
    final ClusterJob job;

    private final Rows rows;

    private OpenRow task;

    /** A write whose outcome is not known. */
    private @Nullable OpenRow uncertain;

    private @Nullable String uncertainText;

    /** What ends the claim, once that is decided, and whether it has been sent. */
    private @Nullable Content last;

    private boolean lastWasSent;

    // Any thread may read these.
    private volatile long startedAt;
    private volatile long renewedAt;
    private volatile boolean isGone;
    private volatile boolean isEnding;

    /**
     * Opens the row.
     *
     * @throws UnreadableRowException if it cannot
     */
    Claim(Row row, ClusterJob job, Rows rows) {
        this.row = row;
        this.job = job;
        this.rows = rows;
        this.renewedAt = row.heartbeat();
        this.task = rows.open(job, new Row(row.instance(), row.data(), null, 0, row.version()), 0);
    }

    /** Frees a row whose claim has not been renewed, and records its run as crashed. */
    static void takeOver(Row dead, ClusterJob job, Rows rows, Release release) {
        OpenRow task = rows.open(job, dead, rows.startOf(dead));
        task.send(new TaskEvent.ClaimLost(), rows.replica.now());
        task.claimVersion = 0;
        Content content = rows.contentOf(task);
        if (job.isKeyed) {
            rows.store.setTrouble(dead, content.trouble());
        }
        release.with(content);
        rows.report(task, withoutStarts(task.entries));
        rows.replica.expect(job, content.wakeAt());
    }

    /** A thread is there. Returns the attempt to make on it, if one is due and the claim still holds. */
    synchronized @Nullable AttemptStart start() {
        if (hasLapsed()) {
            return null;
        }
        task.replica = row.claimedBy();
        task.starvedAt = 0;
        AttemptStart start = task.send(Signal.THREAD_FREE, rows.replica.now()).start();
        task.outage = null;
        startedAt = start == null ? 0 : task.time();
        rows.report(
                task,
                task.entries.stream().filter(LogEntry.Started.class::isInstance).toList());
        return start;
    }

    /** No thread was there. The fire waits for another replica, or for a thread here. */
    synchronized void handBack(boolean isStarving) {
        task.send(Signal.TIME_PASSED, rows.replica.now());
        task.starvedAt = isStarving ? task.time() : task.starvedAt;
    }

    /** Returns when the attempt started, or zero if none has. */
    long startedAt() {
        return startedAt;
    }

    boolean isEnding() {
        return isEnding;
    }

    /** Says whether another replica may have the row by now. */
    boolean hasLapsed() {
        return isGone || rows.replica.now() - renewedAt >= rows.timings.heartbeatLimit();
    }

    boolean isGone() {
        return isGone;
    }

    /**
     * Stores the state of a run that goes on, with the commands that wait. A remove waits on until the run has ended,
     * so that the same key cannot start beside it. Returns whether the run is to be interrupted.
     */
    synchronized boolean review() {
        Stored stored = isEnding ? null : reread();
        if (stored == null) {
            return false;
        }
        OpenRow next = task.copy();
        List<Waiting> applied = new ArrayList<>();
        for (Waiting waiting : stored.commands()) {
            Command command = Command.parse(waiting.text());
            if (command.kind() == Command.Kind.REMOVE) {
                break;
            }
            rows.apply(command, next, job, row.instance());
            applied.add(waiting);
        }
        boolean interrupts = next.send(Signal.TIME_PASSED, rows.replica.now()).interrupts();
        if (next.claimVersion != row.version() || next.hasNews() || !applied.isEmpty()) {
            next.claimVersion = row.version();
            Content content = rows.contentOf(next);
            uncertain = next;
            uncertainText = content.data();
            boolean isStored = rows.store.commit(
                    job.lane, List.of(new Change(new Stored(row.instance(), row, applied), content, 0)));
            settleUncertain(isStored);
            return interrupts && isStored;
        }
        return interrupts;
    }

    /**
     * Stores the end and frees the row. If it throws, call it again with the same arguments: to give up would have a
     * finished run repeated.
     *
     * @param end when the attempt ended
     * @param event gives the event that ends the open run; null if no attempt was made
     * @return the task as it was stored, or null if the row is no longer ours
     */
    synchronized @Nullable TaskState end(long end, @Nullable Function<OpenRun, TaskEvent> event, Release release) {
        isEnding = true;
        if (last == null) {
            if (uncertain != null && reread() == null) {
                return null;
            }
            OpenRun run = task.state.openRun();
            if (event != null && run != null && task.state.isInAttempt()) {
                task.send(event.apply(run), end);
            }
            task.claimVersion = 0;
            last = rows.contentOf(task);
        }
        Content content = last;
        Row present = lastWasSent ? rows.read(job, row.instance()).row() : row;
        if (present != null && present.version() == row.version()) {
            if (content.trouble() != task.storedTrouble) {
                rows.store.setTrouble(row, content.trouble());
            }
            lastWasSent = true;
            release.with(content);
        } else if (present == null || !isOurs(present)) {
            return null;
        }
        rows.report(task, withoutStarts(task.entries));
        rows.replica.expect(job, content.wakeAt());
        return task.state;
    }

    /** Says whether the write whose reply was lost is what moved the row on. Until the claim lapses nothing else can. */
    private boolean isOurs(Row present) {
        if (!hasLapsed()) {
            return true;
        }
        String lines = RunLog.linesOf(task.entries);
        return present.data().contains(lines)
                || rows.store.log(task.logId).stream()
                        .anyMatch(part -> part.text().contains(lines));
    }

    /** Returns what is stored, or null if the claim is gone. It settles a write whose outcome was not known. */
    private @Nullable Stored reread() {
        Stored stored = rows.read(job, row.instance());
        Row present = stored.row();
        // After a restore, another's claim can have the same version.
        if (present == null
                || present.version() != row.version()
                || !Objects.equals(present.claimedBy(), row.claimedBy())) {
            isGone = true;
            return null;
        }
        renewedAt = Math.max(renewedAt, present.heartbeat());
        settleUncertain(present.data().equals(uncertainText));
        return stored;
    }

    private void settleUncertain(boolean isStored) {
        OpenRow written = uncertain;
        uncertain = null;
        if (written != null && isStored) {
            task = OpenRow.of(job, row.instance(), Objects.requireNonNull(uncertainText));
            task.replica = row.claimedBy();
            rows.report(written, withoutStarts(written.entries));
        }
    }

    /** A start is made known by the replica that makes it, as it does. */
    private static List<LogEntry> withoutStarts(List<LogEntry> entries) {
        return entries.stream()
                .filter(entry -> !(entry instanceof LogEntry.Started))
                .toList();
    }
}
