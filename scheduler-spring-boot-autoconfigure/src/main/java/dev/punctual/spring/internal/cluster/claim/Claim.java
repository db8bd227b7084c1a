package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Covered;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Waiting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;

/**
 * What a replica does with a row that db-scheduler has claimed for it: start what is due, store the state if the run is
 * long, and end the claim with the state after it. It has no thread. One thread starts it, others review it and store
 * its end, and this object's lock keeps them apart.
 *
 * <p>A short run is written once, at its end. Should its replica die, whoever finds the claim dead takes the row's oldest fire to have
 * crashed. Any other start, such as that of a retry, a manual run or a later fire, is stored before the run.
 */
final class Claim {

    /** When the attempt ended, and what gives the event that ends the open run: null if no attempt was made. */
    private record End(long time, @Nullable Function<OpenRun, TaskEvent> event) {}

    /** A write in mid-run. */
    private record Write(OpenRow task, Content content) {}

    private static final List<?> NO_REPORT = Arrays.asList(null, null);

    final Row row;
    final ClusterJob job;

    private final Rows rows;

    private OpenRow task;

    /** A write whose outcome is not known. */
    private @Nullable Write uncertain;

    /** What ends the claim, once that may have been sent. */
    private @Nullable Content last;

    // Any thread may read these.
    private volatile long startedAt;
    private volatile long renewedAt;
    private volatile boolean isGone;
    private volatile boolean wasReviewed;
    private volatile @Nullable End end;

    /** The run as the attempt has it, to which the work reports. The state is read anew after each write. */
    private volatile @Nullable OpenRun working;

    /** The note and the progress as the last review found them. */
    private volatile List<?> reviewedReport = NO_REPORT;

    /**
     * Opens the row.
     *
     *
     * @throws UnreadableRowException if it cannot
     */
    Claim(Row row, ClusterJob job, Rows rows) {
        this.row = row;
        this.job = job;
        this.rows = rows;

        this.renewedAt = row.heartbeat();
        this.task = open();
    }

    /** Frees a row whose claim has not been renewed, and records its run as crashed. */
    static void takeOver(Row dead, ClusterJob job, Rows rows) {
        OpenRow task = rows.open(job, dead, rows.startOf(dead));
        task.send(new TaskEvent.ClaimLost(), rows.replica.now());
        task.claimVersion = 0;
        Content content = rows.contentOf(task);
        if (rows.store.release(List.of(new Change(dead, content)))) {
            rows.afterWrite(task, content);
        }
    }

    /**
     * Stores the ends of claims that have never been {@linkplain #review reviewed} in one transaction, and returns the
     * tasks as they were stored. If it returns none or throws, call {@link #storeEnd} on each.
     */
    static List<TaskState> storeEnds(List<Claim> claims) {
        boolean areStored = claims.get(0)
                .rows
                .store
                .release(claims.stream().map(Claim::release).toList());
        return areStored ? claims.stream().map(Claim::released).toList() : List.of();
    }

    /** A thread is there. Returns the attempt to make on it, if one is due and the claim still holds. */
    synchronized @Nullable AttemptStart start() {
        if (hasLapsed()) {
            return null;
        }
        task.replica = row.claimedBy();
        task.starvedAt = 0;
        long fireOfClaim = task.fireOfClaim(row.heartbeat());
        task.placeTaker = this::takePlace;
        AttemptStart start = task.send(Signal.THREAD_FREE, rows.replica.now()).start();
        task.outage = null;
        if (start == null) {
            return null;
        }
        OpenRow started = task;
        if (!OpenRow.starts(start, fireOfClaim) && !storeStart()) {
            return null;
        }
        working = start.run();
        startedAt = started.time();
        List<LogEntry> starts = new ArrayList<>(started.entries);
        starts.removeIf(entry -> !(entry instanceof LogEntry.Started));
        rows.report(started, starts);
        return start;
    }

    /** No attempt was made. The fire waits for another replica, or for a thread here. */
    synchronized void handBack(boolean isStarving) {
        task.send(Signal.TIME_PASSED, rows.replica.now());
        task.starvedAt = isStarving || rows.groups.isWaiting(job) ? task.time() : task.starvedAt;
        end = new End(task.time(), null);
    }

    /** The attempt has ended, and the function gives the event that ends its run. It does not block. */
    void end(Function<OpenRun, TaskEvent> event) {
        end = new End(rows.replica.now(), event);
    }

    /** Returns when the attempt started, or zero if none has. */
    long startedAt() {
        return startedAt;
    }

    boolean isEnding() {
        return end != null;
    }

    /** Says whether another replica may have the row by now. */
    boolean hasLapsed() {
        return isGone || rows.replica.now() - renewedAt >= rows.timings.heartbeatLimit();
    }

    boolean isGone() {
        return isGone;
    }

    /** Says whether the work has reported something that other replicas cannot see yet. */
    boolean hasNewReport() {
        return !reportOf(working).equals(reviewedReport);
    }

    /** Gives a copy of the row what the work has reported so far. */
    void copyReportTo(OpenRow copy) {
        OpenRun from = working;
        OpenRun to = copy.state.openRun();
        if (from != null && to != null) {
            to.copyReportOf(from);
        }
    }

    private static List<?> reportOf(@Nullable OpenRun run) {
        return run == null ? NO_REPORT : Arrays.asList(run.note(), run.progress());
    }

    boolean wasReviewed() {
        return wasReviewed;
    }

    /**
     * Stores the state of a run that goes on, with the commands that wait. A remove waits on until the run has ended, so
     * that the same key cannot start beside it. Returns whether the run is to be interrupted.
     */
    synchronized boolean review() {
        // Set before the end is looked at, so that whoever ends the claim and then finds it unset is not waited for.
        wasReviewed = true;
        Stored stored = isEnding() ? null : reread();
        if (stored == null) {
            return false;
        }
        OpenRow next = task.copy();
        List<?> report = reportOf(working);
        copyReportTo(next);
        List<Waiting> applied = new ArrayList<>();
        for (Waiting waiting : stored.commands()) {
            Command command = Command.parse(waiting.text());
            if (command.kind() == Command.Kind.REMOVE) {
                break;
            }
            rows.apply(command, next, job, row.instance());
            applied.add(waiting);
        }
        // The run may have ended while the row was read, and time must not pass that end.
        if (isEnding()) {
            return false;
        }
        boolean interrupts = next.send(Signal.TIME_PASSED, rows.replica.now()).interrupts();
        boolean hasChanged = next.claimVersion != row.version()
                || next.hasNews()
                || !applied.isEmpty()
                || !report.equals(reviewedReport);
        boolean isStored = !hasChanged || store(next, applied);
        reviewedReport = isStored ? report : reviewedReport;
        return isStored && interrupts;
    }

    /**
     * Stores the end and frees the row. If it throws, call it again: to give up would have a finished run repeated.
     *
     * @return the task as it was stored, or null if the row is no longer ours
     */
    synchronized @Nullable TaskState storeEnd() {
        if (last == null && uncertain != null && reread() == null) {
            return null;
        }
        boolean wasSent = last != null;
        if (rows.store.release(List.of(release()))) {
            return released();
        }
        Row present = rows.read(job, row.instance()).row();
        if (present != null && present.version() == row.version()) {
            throw new ConcurrencyFailureException("The write gave way to another");
        }
        return wasSent && present != null && isOurs(present) ? released() : null;
    }

    private synchronized Change release() {
        if (last == null) {
            End ended = Objects.requireNonNull(end);
            OpenRun run = task.state.openRun();
            if (ended.event() != null && run != null && task.state.isInAttempt()) {
                copyReportTo(task);
                if (ended.time() - startedAt > Setbacks.LONG_RUN) {
                    task.recentRuns = RunLog.read(
                                    rows.store.log(task.logId, Covered.NOTHING), task.linesStored, task.tail)
                            .log()
                            .runs();
                }
                task.send(ended.event().apply(run), ended.time());
            }
            task.claimVersion = 0;
            last = rows.contentOf(task);
        }
        return new Change(row, last);
    }

    private synchronized TaskState released() {
        rows.afterWrite(task, Objects.requireNonNull(last));
        return task.state;
    }

    /** A place that may have been taken is freed by the end of the claim. */
    private boolean takePlace(GroupName group) {
        try {
            return rows.groups.take(job, group, row) && !hasLapsed();
        } catch (DataAccessException failure) {
            return false;
        }
    }

    /** If that fails, the claim goes on as if nothing had started. Its end replaces whatever the write has left. */
    private boolean storeStart() {
        try {
            if (store(task, List.of())) {
                return true;
            }
        } catch (DataAccessException failure) {
            uncertain = null;
        }
        task = open();
        return false;
    }

    private boolean store(OpenRow next, List<Waiting> applied) {
        next.claimVersion = row.version();
        Content content = rows.contentOf(next);
        uncertain = new Write(next, content);
        boolean isStored =
                rows.store.commit(job.lane, List.of(new Change(new Stored(row.instance(), row, applied), content, 0)));
        settleUncertain(isStored);
        return isStored;
    }

    private OpenRow open() {
        return rows.open(job, new Row(row.instance(), row.data(), null, 0, row.version()), 0);
    }

    /** Says whether the write whose reply was lost is what moved the row on. Until the claim lapses nothing else can. */
    private boolean isOurs(Row present) {
        if (!hasLapsed()) {
            return true;
        }
        String lines = RunLog.linesOf(task.entries);
        return present.data().contains(RunLog.reversed(lines))
                || rows.store.log(task.logId, Covered.NOTHING).stream()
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
        settleUncertain(
                uncertain != null && present.data().equals(uncertain.content().data()));
        return stored;
    }

    private void settleUncertain(boolean isStored) {
        Write written = uncertain;
        uncertain = null;
        if (written != null && isStored) {
            task = OpenRow.of(job, row.instance(), written.content().data());
            task.replica = row.claimedBy();
            rows.afterWrite(written.task(), written.content());
        }
    }
}
