package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Content;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens one task's row, settles it, and stores it again unless another replica was quicker. What a stored step added to
 * the ledger goes into this replica's tally, so each fire is counted on exactly one.
 */
final class TaskRow {

    /**
     * A row, opened for one step.
     *
     * @param before what the row held
     */
    record Opened(Row row, StoredTask before, SharedTask task) {}

    /** A row as it was at a time. */
    private record Seen(Row row, long time) {}

    private record Decoded(Row row, StoredTask task) {}

    private final ReplicaContext replica;
    private final Supplier<LocalTask> local;
    private final Supplier<List<String>> blockers;
    private final ReplicaCounts tally = new ReplicaCounts();

    /** What this replica stored last, which is what it mostly reads next. Any thread may replace it. */
    private volatile @Nullable Decoded lastStored;

    // Guarded by this.
    private @Nullable Seen seen;

    /** The row that was last seen, settled by the latest view so that the next need not count the same fires again. */
    private @Nullable StoredTask viewed;

    private long viewedRevision;

    TaskRow(ReplicaContext replica, Supplier<LocalTask> local, Supplier<List<String>> blockers) {
        this.replica = replica;
        this.local = local;
        this.blockers = blockers;
    }

    ReplicaCounts tally() {
        return tally;
    }

    Optional<Row> read() {
        long now = replica.clock().now();
        Optional<Row> row = replica.table().read(spec().name());
        row.ifPresent(found -> see(found, now));
        return row;
    }

    /**
     * Returns the row just after this replica has picked it at the given version. If this replica wrote that version no
     * query is needed: should the text have changed all the same, storing the start fails and reads it.
     */
    Optional<Row> readPicked(long version, long time) {
        Decoded known = lastStored;
        if (known != null && known.row().version() == version) {
            return Optional.of(known.row().pickedAt(time));
        }
        // After a freeze between the pick and this query, the row would show another's claim.
        return read().filter(row -> row.version() == version + 1);
    }

    /** Makes the row, and says whether this call did. */
    boolean create() {
        Declaration declaration = local.get().declaration();
        long now = replica.clock().now();
        SharedTask task = SharedTask.begin(spec().name(), declaration, spec().settings(), spec().initialDelay(), now);
        Content content = new Content(
                StoredFormat.write(task.store()), task.wakeAt(), local.get().digest());
        Optional<Row> row = replica.table().insert(spec().name(), content, now);
        row.ifPresent(made -> written(made, task, now));
        return row.isPresent();
    }

    /** Opens a row that this replica is not running, settled up to now. */
    Opened open(Row row) {
        Opened opened = unsettled(row, decode(row));
        settle(opened, replica.clock().now());
        return opened;
    }

    /** Opens a row whose run this replica has made, settled up to the end of that run. */
    Opened openAfterRun(Row row, long end) {
        Opened opened = unsettled(row, decode(row));
        opened.task().settle(end);
        return opened;
    }

    /**
     * Stores a step, and returns the row as it then is; empty if the row has changed meanwhile.
     *
     * @param release whether a claim on the row ends
     */
    Optional<Row> store(Opened opened, boolean release) {
        SharedTask task = opened.task();
        StoredTask after = task.store();
        // A step can put no declaration in force but this replica's.
        boolean published = !after.declaration().equals(opened.before().declaration());
        Content content = new Content(
                StoredFormat.write(after),
                task.wakeAt(),
                published ? local.get().digest() : opened.row().declaration());
        Optional<Row> row = replica.table().write(opened.row(), content, release);
        row.ifPresent(stored -> {
            tally.add(opened.before().fires(), after.fires(), opened.before().isCron());
            lastStored = new Decoded(stored, after);
            written(stored, task, after.settled());
        });
        return row;
    }

    synchronized void see(Row row, long time) {
        if (seen == null || row.revision() >= seen.row().revision()) {
            seen = new Seen(row, time);
        }
    }

    /** Returns a reading as of when the row was last seen: what has happened since is not known. */
    synchronized TaskSnapshot snapshot() {
        Opened opened = unsettled(latest().row(), view());
        settle(opened, latest().time());
        viewed = opened.task().store();
        return opened.task().snapshot(replica.clock().now());
    }

    /** Returns what the row held when it was last seen, or last could be read. */
    synchronized StoredTask view() {
        Row row = latest().row();
        if (viewed == null) {
            viewed = StoredFormat.read(row.text());
        } else if (viewedRevision != row.revision()) {
            try {
                viewed = StoredFormat.read(row.text());
            } catch (UnreadableRowException unreadable) {
                // The claim that meets it reports it. A view must answer all the same.
            }
        }
        viewedRevision = row.revision();
        return viewed;
    }

    private StoredTask decode(Row row) {
        Decoded known = lastStored;
        return known != null && known.row().text().equals(row.text()) ? known.task() : StoredFormat.read(row.text());
    }

    private TaskSpec spec() {
        return local.get().spec();
    }

    private Seen latest() {
        if (seen == null) {
            throw new IllegalStateException("The row of task '" + spec().name() + "' has not been read");
        }
        return seen;
    }

    private Opened unsettled(Row row, StoredTask stored) {
        return new Opened(row, stored, new SharedTask(spec().name(), stored, spec().settings(), blockers));
    }

    /** Finds the reason for the fires lost since the row was stored: some replica was there, or none was. */
    private void settle(Opened opened, long now) {
        SharedTask task = opened.task();
        long lastSignOfLife =
                Nanos.plus(opened.row().lastHeartbeat(), 2 * replica.timings().heartbeat());
        if (task.isOnThread()) {
            task.settle(Math.min(now, lastSignOfLife));
        }
        if (now > lastSignOfLife) {
            // The claim of a replica that has gone silent keeps all others out.
            task.settleAsDowntime(now);
        }
        PoolAccess berth = local.get().berth();
        long opening = Nanos.plus(berth.openedAt(), replica.clock().now() - berth.now());
        long here = Math.max(replica.contact().unbrokenSince(), opening);
        if (task.wasLeftBefore(here)) {
            // Downtime lasts until the first scans have had their turn.
            task.settleAsDowntime(
                    Math.min(now, Nanos.plus(here, 2 * replica.timings().longestScanGap())));
        }
        task.settle(now);
    }

    private void written(Row row, SharedTask task, long time) {
        see(row, time);
        if (!row.claimed()) {
            replica.lookout().expect(new Candidate(row.task(), task.wakeAt(), row.version()));
        }
    }
}
