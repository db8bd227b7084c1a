package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Contention;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.HistoryTable.Batch;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Content;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens one task's row, settles it, and stores it again unless another replica was quicker. A step's events are made
 * known only once it is stored, so exactly one replica counts each fire and tells its listeners.
 */
final class TaskRow {

    /**
     * A row, opened for one step.
     *
     * @param before the ledger that the row held
     * @param events what has happened to the task since, to be made known once it is stored
     */
    record Opened(Row row, Fires before, TaskState task, List<TaskEvent> events) {}

    /** A row as it was at a time. */
    private record Seen(Row row, long time) {}

    static final StateCodec CODEC = new StateCodec(Crons::parse);

    private final ReplicaContext replica;
    private final Supplier<LocalTask> local;
    private final Contention contention;
    private final ReplicaCounts counts;

    /** What this replica stored last, which is what it mostly reads next. Any thread may replace it. */
    private volatile @Nullable Row lastStored;

    /** Whether this replica has left a run waiting for its retry. Any thread may write it. */
    private volatile boolean awaitsRetry;

    // Guarded by this.
    private @Nullable Seen seen;
    private long latestRevision;
    private long latestRevisionKnownAt;

    /** The row that was last seen, settled by the latest view so that the next need not count the same fires again. */
    private @Nullable Opened viewed;

    private String viewedText = "";

    TaskRow(ReplicaContext replica, Supplier<LocalTask> local, Contention contention) {
        this.replica = replica;
        this.local = local;
        this.contention = contention;
        this.counts = replica.counts().get();
    }

    ReplicaCounts counts() {
        return counts;
    }

    boolean awaitsRetry() {
        return awaitsRetry;
    }

    void seeWhetherRetryWaits(TaskState task) {
        awaitsRetry = task.hasOpenRun() && !task.isInAttempt();
    }

    Optional<Row> read() {
        return read(replica.table());
    }

    Optional<Row> read(TaskTable table) {
        long now = replica.clock().now();
        Optional<Row> row = table.read(spec().name());
        row.ifPresent(found -> see(found, now));
        return row;
    }

    /** Returns the row if it is free and at the given version. If this replica wrote that version no query is needed. */
    Optional<Row> readFree(long version) {
        Row known = lastStored;
        return (known != null && known.version() == version && !known.claimed() ? Optional.of(known) : read())
                .filter(row -> row.version() == version && !row.claimed());
    }

    /** Makes the row, and says whether this call did. */
    boolean create() {
        return create(replica.table());
    }

    boolean create(TaskTable table) {
        long now = replica.clock().now();
        TaskSpec spec = spec();
        TaskRecord record = new TaskRecord(spec.name(), event -> {}, Moment.at(now));
        TaskState task = new TaskState(
                record, spec.schedule(), spec.settings(), spec.name().hashCode(), Moment.at(now));
        task.begin(spec.initialDelay());
        Content content =
                new Content(StateCodec.write(task), task.wakeAt(), local.get().digest());
        Optional<Row> row = table.insert(spec().name(), content, now);
        row.ifPresent(made -> written(made, task, now));
        return row.isPresent();
    }

    /** Opens a row that this replica is not running, settled up to now. */
    Opened open(Row row) {
        Opened opened = unsettled(row);
        settle(opened, replica.clock().now());
        return opened;
    }

    /**
     * Opens a row that this replica has claimed, settled up to a time at which its run was still going.
     *
     * @param stored the step that wrote this row, if it is at hand: going on from it spares parsing the text
     */
    Opened openOwn(Row row, @Nullable Opened stored, long time) {
        // A record's count of missed cron fires runs from when it was read, and must not be added twice.
        Opened opened = stored == null || stored.task().record().cronMissed() > 0
                ? unsettled(row)
                : new Opened(row, stored.task().record().fires(), stored.task(), stored.events());
        opened.events().clear();
        opened.task().settle(Moment.at(time), contention);
        return opened;
    }

    /**
     * Stores a step, and returns the row as it then is; empty if the row has changed meanwhile.
     *
     * @param release whether a claim on the row ends
     */
    Optional<Row> store(Opened opened, boolean release) {
        return store(opened, release, replica.table());
    }

    Optional<Row> store(Opened opened, boolean release, TaskTable table) {
        return store(opened, table, content -> table.write(opened.row(), content, release));
    }

    /** Stores the start of an attempt and claims the row, unless it has changed meanwhile. */
    Optional<Row> claim(Opened opened) {
        TaskTable table = replica.table();
        return store(
                opened,
                table,
                content -> table.claim(
                        opened.row(), content, replica.name(), replica.clock().now()));
    }

    private Optional<Row> store(Opened opened, TaskTable table, Function<Content, Optional<Row>> write) {
        TaskState task = opened.task();
        long now = task.now().wall();
        RowExtras extras = RowExtras.of(task);
        Batch history = extras.history();
        if (!task.isInAttempt() && table.equals(replica.table())) {
            // Not as a run starts, which would make it late, nor while it may be holding every pooled connection.
            history = replica.histories().saveIfDue(opened.row(), history, now);
        }
        new RowExtras(task.isInAttempt() ? 0 : extras.starvedAt(), history.plus(opened.events(), now)).attachTo(task);
        Optional<Row> row = write.apply(new Content(
                StateCodec.write(task, opened.row().text()),
                task.wakeAt(),
                local.get().digestOf(task.declaration())));
        lastStored = row.orElse(null);
        row.ifPresent(stored -> {
            counts.add(
                    task.record().fires().since(opened.before()), task.record().cronMissed());

            seeWhetherRetryWaits(task);
            written(stored, task, now);
            opened.events().forEach(this::publish);
        });
        return row;
    }

    /** Takes note of a row that was read, or written, no earlier than the given time. */
    void see(Row row, long time) {
        seeRevision(row.revision(), time);
        synchronized (this) {
            if (seen == null || row.revision() >= Math.min(seen.row().revision(), latestRevision)) {
                seen = new Seen(row, time);
            }
        }
    }

    /**
     * Takes note of the row's revision. Answers can overtake one another, so an earlier revision means a restored backup
     * only if it was asked for after the later one was known.
     */
    void seeRevision(long revision, long askedAt) {
        boolean restored;
        synchronized (this) {
            restored = revision < latestRevision && askedAt > latestRevisionKnownAt;
            if (restored || revision > latestRevision) {
                latestRevision = revision;
                latestRevisionKnownAt = replica.clock().now();
            }
        }
        if (restored) {
            lastStored = null;
            replica.warnOfRestore().run();
        }
    }

    /** Returns a reading as of when the row was last seen: what has happened since is not known. */
    synchronized TaskSnapshot snapshot() {
        Opened opened = view();
        settle(opened, latest().time());
        opened.events().clear();
        return opened.task().snapshot(contention.blockers(), replica.clock().now());
    }

    synchronized Duration sinceSuccess() {
        return seen == null
                ? Duration.ZERO
                : view().task().record().sinceSuccess(replica.clock().now());
    }

    synchronized boolean isFinished() {
        return view().task().isFinished();
    }

    /** Returns when the row was last stored, by whichever replica. */
    long storedAt(Row row) {
        return unsettled(row).task().now().wall();
    }

    /** Returns what the row held when it was last seen, or last could be read. */
    private Opened view() {
        Row row = latest().row();
        if (viewed == null) {
            viewed = unsettled(row);
        } else if (!viewedText.equals(row.text())) {
            try {
                viewed = unsettled(row);
            } catch (UnreadableRowException unreadable) {
                // The claim that meets it reports it. A view must answer all the same.
            }
        } else {
            // A claim and its renewals change the row, and not its text.
            viewed = new Opened(row, viewed.before(), viewed.task(), viewed.events());
        }
        viewedText = row.text();
        return viewed;
    }

    private void publish(TaskEvent event) {
        replica.events().accept(spec().name(), event);
        if (event instanceof TaskEvent.Ended end) {
            replica.listeners()
                    .ended(
                            spec().name(),
                            end.run().outcome(),
                            Nanos.of(end.run().duration()));
        }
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

    private Opened unsettled(Row row) {
        TaskSpec spec = spec();
        List<TaskEvent> events = new ArrayList<>();
        try {
            TaskState task = CODEC.read(
                    row.text(),
                    new StateCodec.Opener(
                            spec.name(),
                            spec.schedule(),
                            spec.settings(),
                            spec.name().hashCode(),
                            Moment::at,
                            events::add));
            replica.onOpen().accept(task);
            return new Opened(row, task.record().fires(), task, events);
        } catch (StateCodec.NewerFormatException newer) {
            throw new UnreadableRowException(newer.format());
        } catch (RuntimeException damage) {
            throw new UnreadableRowException(damage);
        }
    }

    /** Finds the reason for the fires lost since the row was stored: some replica was there, or none was. */
    private void settle(Opened opened, long now) {
        TaskState task = opened.task();
        long lastSignOfLife =
                Nanos.plus(opened.row().lastHeartbeat(), 2 * replica.timings().heartbeat());
        if (task.isInAttempt()) {
            task.settle(Moment.at(Math.min(now, lastSignOfLife)), contention);
        }
        if (now > lastSignOfLife) {
            // The claim of a replica that has gone silent keeps all others out.
            task.settleAsDowntime(Moment.at(now));
        }
        PoolAccess threads = local.get().threads();
        long opening = Nanos.plus(threads.openedAt(), replica.clock().now() - threads.now());
        long here = Math.max(replica.health().unbrokenSince(), opening);
        if (task.now().wall() < here && task.wakeAt() < here && !isStarvingElsewhere(task, now)) {
            // Downtime lasts until the first scans have had their turn.
            task.settleAsDowntime(Moment.at(
                    Math.min(now, Nanos.plus(here, 2 * replica.timings().longestScanGap()))));
        }
        task.settle(Moment.at(now), contention);
    }

    private boolean isStarvingElsewhere(TaskState task, long now) {
        return now - RowExtras.of(task).starvedAt() <= 2 * replica.timings().heartbeat();
    }

    private void written(Row row, TaskState task, long time) {
        see(row, time);
        if (!row.claimed()) {
            replica.poller().expect(new Candidate(row.task(), task.wakeAt(), row.version()));
        }
    }
}
