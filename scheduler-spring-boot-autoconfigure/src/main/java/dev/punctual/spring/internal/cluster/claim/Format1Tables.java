package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.migration.StateFormat1;
import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.Dialect;
import dev.punctual.spring.internal.cluster.store.JdbcStore;
import dev.punctual.spring.internal.cluster.store.Sql;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.BadSqlGrammarException;

/**
 * Moves rows from the tables of format 1, each once and in one transaction, so that a move is safe to cut off and repeat.
 *
 * <p>An old row is not deleted, since an old replica would make it anew. It gets a claim that never lapses, which stops
 * old replicas from running it and changes nothing else. They can still put, remove or pause it, and while one of them is
 * alive such a change is passed on. A row that an old replica is running gets a stand-in that is claimed likewise.
 */
final class Format1Tables {

    /** The holder of an old row that has moved, before the revision that it had. */
    private static final String MOVED = "moved ";

    /** Likewise, of a row that was added so that old replicas can put or remove a new key, and do not run it. */
    private static final String ADDED = "added ";

    /** The holder of a stand-in. */
    private static final String OLD_REPLICA = "an earlier release";

    private static final String NO_SCHEDULE =
            "format 1\ndeclared once none\nsettings true ~ 1000000000 ~ ~ rerun\nstate false false %1$d\n"
                    + "course %2$d %2$d 0 idle false\nmissed 0 0 0 0\nfires 0 0 0 0 false\npast 0 0 %1$d 0\nmisses -1";

    private static final List<String> KEY_COUNTS = List.of(
            "silent_since",
            "trouble_rank",
            "last_run",
            "fires_started",
            "fires_skipped",
            "missed_starved",
            "missed_overrun",
            "missed_stalled",
            "missed_downtime",
            "missed_lower_bound",
            "manual_runs",
            "retries",
            "locked_out",
            "declaration");

    private static final Instant FAR = Instant.parse("2200-01-01T00:00:00Z");
    private static final String UNSEEN = " and (picked_by is null or picked_by not in (concat('" + MOVED
            + "', revision), concat('" + ADDED + "', revision)))";

    private record OldRow(
            String name, String text, @Nullable String holder, boolean isRunning, long version, long revision) {

        boolean hasMoved() {
            return holder != null && (holder.startsWith(MOVED) || holder.startsWith(ADDED));
        }
    }

    private final Replica replica;
    private final ClusterTimings timings;
    private final Sql sql;

    // Each is null if the table is not there. Any thread may find that it has been dropped.
    private volatile @Nullable String tasks;
    private volatile @Nullable String keys;
    private final @Nullable String history;
    private final @Nullable String replicas;

    /** Whether an old replica was alive at the last look, or a row is still to move. */
    private volatile boolean hasOldReplicas;

    private volatile boolean hasRowsLeft;

    Format1Tables(Replica replica, ClusterTimings timings) {
        this.replica = replica;
        this.timings = timings;
        this.sql = replica.sql;
        this.replicas = find("punctual_replicas");
        this.tasks = replicas == null ? null : find("punctual_tasks");
        this.keys = replicas == null ? null : find("punctual_keyed_tasks");
        this.history = replicas == null ? null : find("punctual_history");
        this.hasOldReplicas = replicas != null && isOldReplicaAlive();
    }

    /** Returns a store in which a row is looked for in the old tables before it is taken not to exist. */
    ClusterStore before(JdbcStore store) {
        return replicas == null ? store : new MovingStore(store);
    }

    /** Says whether this cluster has been here under an earlier release. */
    boolean haveRows() {
        String first = sql.dialect().limit(1);
        return !select(tasks, replica.cluster, first).isEmpty()
                || (keys != null
                        && !sql.query(
                                        "select 1 from " + keys + " where task_name > ? and task_name < ?" + first,
                                        (result, index) -> index,
                                        replica.cluster + "/",
                                        replica.cluster + "0")
                                .isEmpty());
    }

    /** Moves a method's keys, a few hundred at a time. */
    void moveKeys(ClusterJob job) {
        long moved = 0;
        for (List<OldRow> some = unseen(job, " ");
                !some.isEmpty();
                some = unseen(job, some.get(some.size() - 1).name())) {
            move(job, some);
            moved += some.size();
        }
        if (moved > 0 && !hasOldReplicas) {
            Log.info("Moved " + moved + " key(s) of '" + job.name + "' from the tables of format 1.");
        }
    }

    /** Passes on what old replicas have done, for as long as there are any and once more. */
    void followOldReplicas() {
        if (tasks == null && keys == null) {
            return;
        }
        boolean hadOldReplicas = hasOldReplicas;
        boolean areAlive = orIfDropped(this::isOldReplicaAlive, false);
        hasOldReplicas = areAlive || hadOldReplicas;
        if (hasOldReplicas || hasRowsLeft) {
            hasRowsLeft = false;
            List<ClusterJob> jobs =
                    replica.members.values().stream().map(Replica.Member::job).toList();
            jobs.stream().filter(job -> job.isKeyed).forEach(job -> {
                moveKeys(job);
                removeDeletedKeys(job);
            });
            for (OldRow row : select(tasks, replica.cluster, UNSEEN)) {
                Optional.ofNullable(replica.jobOf(row.name()))
                        .filter(job -> !job.isKeyed)
                        .ifPresent(job -> move(job, List.of(row)));
            }
        }
        hasOldReplicas = areAlive;
    }

    private void move(ClusterJob job, List<OldRow> old) {
        List<Stored> present = replica.store.read(
                job.lane, old.stream().map(row -> instanceOf(job, row.name())).toList());
        Move move = new Move(job);
        for (int index = 0; index < old.size(); index++) {
            move.add(old.get(index), present.get(index));
        }
        boolean isDone;
        try {
            isDone = sql.inTransaction(move::make);
        } catch (DuplicateKeyException | ConcurrencyFailureException another) {
            isDone = false;
        }
        if (!isDone && old.size() > 1) {
            // One row that has changed must not hold up the rest.
            move(job, old.subList(0, old.size() / 2));
            move(job, old.subList(old.size() / 2, old.size()));
        }
        hasRowsLeft |= (!isDone && old.size() == 1)
                || !move.standIns.isEmpty()
                || old.stream().anyMatch(OldRow::isRunning);
    }

    /** The move of some rows. */
    private final class Move {

        final List<String> standIns = new ArrayList<>();

        private final ClusterJob job;
        private final List<OldRow> marked = new ArrayList<>();
        private final List<Change> dropped = new ArrayList<>();
        private final List<Change> added = new ArrayList<>();

        private final List<@Nullable Object[]> commands = new ArrayList<>();

        Move(ClusterJob job) {
            this.job = job;
        }

        void add(OldRow old, Stored stored) {
            Row row = stored.row();
            boolean isStandIn = row != null && OLD_REPLICA.equals(row.claimedBy());
            if (old.isRunning() && row != null) {
                return;
            }
            if (old.isRunning()) {
                standIns.add(stored.instance());
            } else {
                marked.add(old);
            }
            if (old.hasMoved() || (row != null && !isStandIn)) {
                passOn(old, stored);
                return;
            }
            if (row != null) {
                dropped.add(new Change(
                        new Stored(stored.instance(), row, List.of()),
                        null,
                        OpenRow.of(job, stored.instance(), row.data()).logId));
            }
            added.add(new Change(new Stored(stored.instance(), null, List.of()), contentOf(old, stored.instance()), 0));
        }

        boolean make(Sql within) {
            if (!mark(within)
                    || !replica.store.write(within, job.lane, dropped, true)
                    || !replica.store.write(within, job.lane, added, true)) {
                return false;
            }
            for (String instance : standIns) {
                within.update(
                        "update " + replica.tables.schedules()
                                + " set picked = true, picked_by = ?, last_heartbeat = ? where task_name = ? and task_instance = ?",
                        OLD_REPLICA,
                        Nanos.sinceEpoch(FAR),
                        replica.cluster,
                        instance);
            }

            replica.store.addCommands(within, commands);
            return true;
        }

        /** Locks the rows and checks that none has changed, which lets one statement mark them all. */
        private boolean mark(Sql within) {
            if (marked.isEmpty()) {
                return true;
            }
            String rows = " where task_name = ? and task_instance in " + Sql.placeholders(marked.size());
            Object[] names = Stream.concat(
                            Stream.of(groupOf(job)), marked.stream().map(OldRow::name))
                    .toArray();
            Set<List<?>> now = Set.copyOf(within.<List<?>>query(
                    "select task_instance, version, revision from " + tableOf(job) + rows + " for update skip locked",
                    (result, index) -> List.of(result.getString(1), result.getLong(2), result.getLong(3)),
                    names));
            return marked.stream().allMatch(row -> now.contains(List.of(row.name(), row.version(), row.revision())))
                    && within.update(
                                    "update " + tableOf(job)
                                            + " set picked = true, version = version + 1, last_heartbeat = ?, picked_by = concat('"
                                            + MOVED + "', revision)" + rows,
                                    Stream.concat(Stream.of(toColumn(FAR)), Stream.of(names))
                                            .toArray())
                            == marked.size();
        }

        /** A damaged text moves as it is, to be reported where any damaged row is. */
        private Content contentOf(OldRow old, String instance) {
            try {
                StateFormat1 upgraded = StateFormat1.upgrade(old.text());
                OpenRow task = OpenRow.fresh(job, instance, upgraded.state(), replica.newLogId());
                TaskHistory past = historyOf(job, upgraded.attachment(), task.time());
                boolean hasPast = !upgraded.log().isEmpty() || !past.isEmpty();
                task.linesStored = hasPast ? 1 : 0;
                if (old.isRunning()) {
                    task.claimVersion = OpenRow.ANY_CLAIM;
                } else {
                    task.send(new TaskEvent.ClaimLost(), task.time());
                }
                return task.content(
                        timings.heartbeat() / 2,
                        hasPast ? LogPart.folded(task.logId, 1, RunLog.folded(upgraded.log(), past)) : null);
            } catch (RuntimeException damage) {
                return new Content(old.text().replaceAll("[^\\n -~]", "?"), replica.now(), 0);
            }
        }

        /** Passes on a key's schedule, and a pause or its end, that an old replica has written since the row moved. */
        private void passOn(OldRow old, Stored stored) {
            long now = replica.now();
            try {
                StateFormat1 upgraded = StateFormat1.upgrade(old.text());
                OpenRow theirs = OpenRow.fresh(job, stored.instance(), upgraded.state(), 0);
                TaskSnapshot seen = TaskSnapshot.of(
                        List.of(theirs.state), LogCodec.read(upgraded.log(), new TaskLog()), List.of(), now);
                RecordedAction latest = seen.actions().isEmpty()
                        ? null
                        : seen.actions().get(seen.actions().size() - 1);
                if (latest != null && Nanos.sinceEpoch(latest.at()) == theirs.time()) {
                    actionOf(latest, seen).ifPresent(action -> add(stored, Command.asking(action, now)));
                } else if (job.isKeyed && theirs.state.declaration().schedule().hasFires()) {
                    add(
                            stored,
                            Command.declaring(
                                    Command.Kind.PUT,
                                    job.declarationOfKey(
                                            theirs.state.declaration().schedule()),
                                    theirs.time()));
                }
            } catch (RuntimeException damage) {
                // The row that has moved is the one that counts.
            }
        }

        private void add(Stored stored, Command command) {
            commands.add(new Object[] {job.lane, stored.instance(), command.toText()});
        }
    }

    private static Optional<TaskAction> actionOf(RecordedAction latest, TaskSnapshot task) {
        TaskAction.Kind kind = TaskAction.Kind.valueOf(latest.action().toUpperCase(Locale.ROOT));
        Pause pause = task.paused();
        return Optional.ofNullable(
                switch (kind) {
                    case PAUSE -> pause == null ? null : TaskAction.pause(latest.by(), pause.reason(), pause.until());
                    case RESCHEDULE -> TaskAction.reschedule(latest.by(), task.schedule());
                    case RESUME, RUN, RESET, INTERRUPT -> TaskAction.of(kind, latest.by());
                    case REPLAY -> {
                        String[] range = Objects.requireNonNull(latest.detail()).split(" until ");
                        yield TaskAction.replay(
                                latest.by(),
                                Instant.parse(range[0]),
                                range.length > 1 ? Instant.parse(range[1]) : null);
                    }
                });
    }

    /** A row carried the latest batch of its history, and a task's table held the batch before it apart from the rest. */
    private TaskHistory historyOf(ClusterJob job, @Nullable String attachment, long time) {
        String[] extras = Objects.requireNonNullElse(attachment, "").split(" ", 3);
        long since = extras.length == 3 ? Long.parseLong(extras[1]) : Nanos.NEVER;
        List<String> texts = new ArrayList<>(extras.length == 3 ? List.of(extras[2]) : List.of());
        if (history != null && !job.isKeyed) {
            sql.forEach(
                    "select latest_since, latest, earlier from " + history + " where cluster_name = ? and task = ?",
                    saved -> {
                        if (saved.getLong(1) > since) {
                            texts.clear();
                        }
                        if (saved.getLong(1) != since) {
                            texts.add(new String(saved.getBytes(2), StandardCharsets.UTF_8));
                        }
                        texts.add(new String(saved.getBytes(3), StandardCharsets.UTF_8));
                    },
                    replica.cluster,
                    job.name);
        }
        TaskHistory all = new TaskHistory();
        texts.forEach(text -> all.addAll(TaskHistory.parse(text), Nanos.toInstant(time)));
        return all;
    }

    /** A key whose old row is gone has been removed by an old replica. */
    private void removeDeletedKeys(ClusterJob job) {
        String table = keys;
        if (table == null || !hasOldReplicas) {
            return;
        }
        String schedules = replica.tables.schedules();
        List<String> removed = orIfDropped(
                () -> sql.query(
                        "select task_instance from " + schedules
                                + " s where task_name = ? and lane = ? and has_old_row = true and not exists (select 1 from "
                                + table
                                + " o where o.task_name = ? and o.task_instance = replace(s.task_instance, '/', '.'))",
                        (result, index) -> result.getString(1),
                        replica.cluster,
                        job.lane,
                        groupOf(job)),
                List.of());
        for (String instance : removed) {
            sql.inTransaction(within -> {
                replica.store.addCommands(within, List.<@Nullable Object[]>of(new Object[] {
                    job.lane, instance, Command.removing(replica.now()).toText()
                }));
                // A stand-in's claim ends here.
                within.update(
                        "update " + schedules
                                + " set picked = false, picked_by = null, last_heartbeat = null where task_name = ? and task_instance = ? and picked_by = ?",
                        replica.cluster,
                        instance,
                        OLD_REPLICA);
                return within.update(
                                "update " + schedules
                                        + " set has_old_row = false where task_name = ? and task_instance = ? and has_old_row = true",
                                replica.cluster,
                                instance)
                        > 0;
            });
        }
    }

    /** Adds an old row for each new key that has none, in the transaction that makes the key. */
    private boolean addOldRows(Sql within, ClusterJob job, List<String> instances) {
        List<String> names =
                new ArrayList<>(instances.stream().map(ClusterJob::taskNameOf).toList());
        List<OldRow> present = byName(within, job, instances);
        present.forEach(row -> names.remove(row.name()));
        long now = replica.now();
        byte[] text = NO_SCHEDULE.formatted(now, Nanos.NEVER).getBytes(StandardCharsets.UTF_8);
        within.insertAll(
                "insert into " + keys
                        + " (task_name, task_instance, execution_time, picked, picked_by, last_heartbeat, version, revision, task_data, "
                        + String.join(", ", KEY_COUNTS) + ")",
                names.stream()
                        .<@Nullable Object[]>map(name -> Stream.concat(
                                        Stream.of(
                                                groupOf(job),
                                                name,
                                                toColumn(FAR),
                                                true,
                                                ADDED + now,
                                                toColumn(FAR),
                                                now,
                                                now,
                                                text),
                                        KEY_COUNTS.stream()
                                                .map(column -> column.equals("silent_since") ? Nanos.NEVER : 0L))
                                .toArray())
                        .toList());
        return present.stream().allMatch(OldRow::hasMoved);
    }

    private List<OldRow> unseen(ClusterJob job, String after) {
        return select(
                keys,
                groupOf(job),
                UNSEEN + " and task_instance > ? order by task_instance"
                        + sql.dialect().limit(500),
                after);
    }

    private List<OldRow> byName(Sql through, ClusterJob job, List<String> instances) {
        return select(
                through,
                tableOf(job),
                groupOf(job),
                " and task_instance in " + Sql.placeholders(instances.size()),
                instances.stream().map(ClusterJob::taskNameOf).toArray());
    }

    private List<OldRow> select(@Nullable String table, String group, String condition, Object... arguments) {
        return orIfDropped(() -> select(sql, table, group, condition, arguments), List.of());
    }

    private List<OldRow> select(
            Sql through, @Nullable String table, String group, String condition, Object... arguments) {
        Object[] lapse = {
            toColumn(Nanos.toInstant(replica.now() - timings.heartbeatLimit())),
            toColumn(FAR.minusSeconds(86_400)),
            group
        };
        return table == null
                ? List.of()
                : through.query(
                        "select task_instance, task_data, picked_by, case when picked = true and last_heartbeat > ? and last_heartbeat < ? then 1 else 0 end, version, revision from "
                                + table + " where task_name = ?" + condition,
                        (result, index) -> new OldRow(
                                result.getString(1),
                                new String(result.getBytes(2), StandardCharsets.UTF_8),
                                result.getString(3),
                                result.getInt(4) > 0,
                                result.getLong(5),
                                result.getLong(6)),
                        Stream.concat(Stream.of(lapse), Stream.of(arguments)).toArray());
    }

    private boolean isOldReplicaAlive() {
        return sql.query(
                                "select count(*) from " + replicas + " where cluster_name = ? and last_seen > ?",
                                (result, index) -> result.getLong(1),
                                replica.cluster,
                                toColumn(Nanos.toInstant(replica.now() - timings.heartbeatLimit())))
                        .get(0)
                > 0;
    }

    private <T> T orIfDropped(Supplier<T> query, T otherwise) {
        try {
            return query.get();
        } catch (BadSqlGrammarException dropped) {
            tasks = find("punctual_tasks");
            keys = find("punctual_keyed_tasks");
            if (find("punctual_replicas") != null && tasks != null && keys != null) {
                throw dropped;
            }
            tasks = null;
            keys = null;
            return otherwise;
        }
    }

    /** Asks the catalogue, since a query of a table that is not there would put an error in the server's log. */
    private @Nullable String find(String table) {
        return sql.hasTable(table) ? sql.inFull(table) : null;
    }

    private @Nullable String tableOf(ClusterJob job) {
        return job.isKeyed ? keys : tasks;
    }

    private String groupOf(ClusterJob job) {
        return job.isKeyed ? replica.cluster + "/" + job.name : replica.cluster;
    }

    private static String instanceOf(ClusterJob job, String name) {
        return job.isKeyed ? job.instanceOf(name.substring(job.name.length() + 1)) : name;
    }

    /** MySQL's columns have no zone, and hold UTC. */
    private Object toColumn(Instant time) {
        return sql.dialect() == Dialect.MYSQL
                ? LocalDateTime.ofInstant(time, ZoneOffset.UTC)
                : time.atOffset(ZoneOffset.UTC);
    }

    /** The store while the old tables are there. */
    private final class MovingStore implements ClusterStore {

        private final JdbcStore store;

        MovingStore(JdbcStore store) {
            this.store = store;
        }

        @Override
        public List<Stored> read(long lane, List<String> instances) {
            while (true) {
                List<Stored> found = store.read(lane, instances);
                List<String> missing = found.stream()
                        .filter(stored -> stored.row() == null)
                        .map(Stored::instance)
                        .toList();
                ClusterJob job = missing.isEmpty() ? null : replica.jobOf(missing.get(0));
                List<OldRow> old = new ArrayList<>();
                for (List<String> some : job == null ? List.<List<String>>of() : Sql.inBatches(missing)) {
                    old.addAll(orIfDropped(() -> byName(sql, Objects.requireNonNull(job), some), List.of()));
                }
                if (job == null || old.stream().allMatch(OldRow::hasMoved)) {
                    // Another replica may have moved a row between the two readings.
                    return old.isEmpty() ? found : store.read(lane, instances);
                }
                Sql.inBatches(old.stream().filter(row -> !row.hasMoved()).toList())
                        .forEach(some -> move(job, some));
                LockSupport.parkNanos(Nanos.SECOND / 1_000);
            }
        }

        @Override
        public boolean commit(long lane, List<Change> changes) {
            List<String> added = changes.stream()
                    .filter(change -> change.seen().row() == null && change.content() != null)
                    .map(change -> change.seen().instance())
                    .toList();
            ClusterJob job = added.isEmpty() || !hasOldReplicas || keys == null ? null : replica.jobOf(added.get(0));
            return store.commit(
                    lane, changes, job == null || !job.isKeyed ? null : within -> addOldRows(within, job, added));
        }

        @Override
        public void addCommand(long lane, String instance, String command) {
            store.addCommand(lane, instance, command);
        }

        @Override
        public boolean release(List<Change> changes) {
            return store.release(changes);
        }

        @Override
        public void releaseUnchanged(Row claimed, long wakeAt) {
            store.releaseUnchanged(claimed, wakeAt);
        }

        @Override
        public List<LogPart> log(long id, Covered covered) {
            return store.log(id, covered);
        }

        @Override
        public void fold(LogPart folded, List<Long> dropped) {
            store.fold(folded, dropped);
        }
    }
}
