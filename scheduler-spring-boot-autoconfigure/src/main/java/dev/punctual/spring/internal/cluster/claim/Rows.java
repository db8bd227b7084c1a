package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * How a replica reads and changes rows: the one path for tasks and keys. It has no thread, and any thread may call it.
 *
 * <p>A free row is changed at once, unless another replica was quicker. A claimed one is its holder's to write, so a
 * change waits as a {@link Command}, and until that is applied every read applies it to its own copy. What a step did is
 * made known only once it is stored, so exactly one replica counts each fire and tells its listeners.
 */
final class Rows {

    /** What the rules need of their replica. */
    interface Host {

        String name();

        /** Returns the database's time. */
        long now();

        /** Returns the time since which it has been in touch with the database and not draining, or {@link Nanos#NEVER}. */
        long inTouchSince();

        /**
         * Returns since when some other replica has been running the job, or {@link Nanos#NEVER} unless one has been
         * heard of after the time. It may read the database.
         */
        long runElsewhereSince(ClusterJob job, long heardAfter);

        /** Returns a number that no other log has, and that is not zero. */
        long newLogId();

        /** Tells listeners, meters and the application's log. */
        void report(ClusterJob job, String task, List<LogEntry> entries);

        /** Hears that a free row is due then. */
        void expect(ClusterJob job, long wakeAt);

        /** Returns when the attempt started that this replica is making under the row's claim, or zero. */
        long startOf(Row row);

        /** Hears that a command waits for a claim to end, or for its holder. */
        void commandWaits(ClusterJob job, String instance);
    }

    final ClusterStore store;
    final ClusterGroups groups;
    final Host replica;
    final ClusterTimings timings;

    Rows(ClusterStore store, ClusterGroups groups, Host replica, ClusterTimings timings) {
        this.groups = groups;
        this.store = store;
        this.replica = replica;
        this.timings = timings;
    }

    Stored read(ClusterJob job, String instance) {
        return store.read(job.lane, List.of(instance)).get(0);
    }

    /**
     * Returns a task as it stands at the time, after the commands that wait and some more, or null if there is none.
     *
     * @throws UnreadableRowException if its text is damaged
     */
    @Nullable
    OpenRow view(ClusterJob job, Stored stored, List<Command> further, long time) {
        Row row = stored.row();
        long start = row == null ? 0 : replica.startOf(row);
        OpenRow task = apply(job, stored, further, start);
        if (task != null) {
            // Another replica's claim is too young to have stored its start, so what has happened since is not known.
            boolean isUnknown = row != null
                    && row.isClaimed()
                    && start == 0
                    && !task.isStoredUnder(row)
                    && time < Nanos.plus(row.heartbeat(), 2 * timings.heartbeat());
            long known = isUnknown ? Objects.requireNonNull(row).heartbeat() : time;
            task.send(Signal.TIME_PASSED, Math.min(time, known));
        }
        return task;
    }

    /**
     * Applies a command, or has it wait for the row's holder.
     *
     * @throws IllegalStateException or an {@link IllegalArgumentException} if it is an action that cannot apply
     */
    void submit(ClusterJob job, String instance, Command command) {
        while (true) {
            Stored stored = read(job, instance);
            Row row = stored.row();
            if (row != null && row.isClaimed()) {
                if (check(job, stored, List.of(), command)) {
                    store.addCommand(job.lane, instance, command.toText());
                    replica.commandWaits(job, instance);
                }
                return;
            }
            if ((!check(job, stored, List.of(), command) && stored.commands().isEmpty())
                    || applyToFree(job, List.of(stored), List.of(command))) {
                return;
            }
        }
    }

    /** Says whether a command would change anything after some others, and throws if it is an action that is refused. */
    boolean check(ClusterJob job, Stored stored, List<Command> before, Command command) {
        Row row = stored.row();
        if (command.kind() == Command.Kind.ASK) {
            // A claim that has stored no start is taken to have made one, so that its run can be interrupted.
            OpenRow task = apply(job, stored, before, row != null && row.isClaimed() ? startOf(row) : 0);
            if (task == null) {
                throw new NoSuchElementException("No task is named '" + ClusterJob.taskNameOf(stored.instance()) + "'");
            }
            task.send(new TaskEvent.Asked(command.action()), command.time()).throwIfRefused();
        } else if (command.kind() == Command.Kind.PUT && job.isKeyed && row != null) {
            try {
                OpenRow task = apply(job, stored, before, 0);
                return task == null
                        || task.isOutdated
                        || !task.state
                                .declaration()
                                .schedule()
                                .equals(declarationIn(command, job).schedule());
            } catch (UnreadableRowException replaced) {
                return true;
            }
        }
        return true;
    }

    /** Applies the commands that wait for those of the instances that are free. Returns the others that have some. */
    List<String> applyWaiting(ClusterJob job, List<String> instances) {
        List<Stored> waiting = store.read(job.lane, instances).stream()
                .filter(stored -> !stored.commands().isEmpty())
                .toList();
        Map<Boolean, List<Stored>> byClaim = waiting.stream()
                .collect(Collectors.partitioningBy(
                        stored -> stored.row() != null && stored.row().isClaimed()));
        List<Stored> free = byClaim.getOrDefault(false, List.of());
        List<String> left = new ArrayList<>(byClaim.getOrDefault(true, List.of()).stream()
                .map(Stored::instance)
                .toList());
        if (!free.isEmpty() && !applyToFree(job, free, List.of())) {
            // One row that has changed must not hold up the rest.
            free.forEach(stored -> left.addAll(
                    free.size() == 1 ? List.of(stored.instance()) : applyWaiting(job, List.of(stored.instance()))));
        }
        return left;
    }

    /** Removes keys, unless one has been put or steered since it finished before the time. Says whether any went. */
    boolean removeFinished(ClusterJob job, List<String> instances, long before) {
        List<Change> removals = new ArrayList<>();
        for (Stored stored : store.read(job.lane, instances)) {
            Row row = stored.row();
            OpenRow task =
                    row == null || row.isClaimed() || !stored.commands().isEmpty() ? null : openIfReadable(job, row);
            if (task != null && task.state.isOver(true) && task.time() < before) {
                removals.add(new Change(stored, null, task.logId));
            }
        }
        return !removals.isEmpty() && store.commit(job.lane, removals);
    }

    /** Stores what has befallen a free row that waits for a thread here, so that its losses are heard of meanwhile. */
    void noteStarving(ClusterJob job, String instance) {
        Stored stored = read(job, instance);
        Row row = stored.row();
        if (row != null && !row.isClaimed() && stored.commands().isEmpty()) {
            OpenRow task = open(job, row, 0);
            task.send(Signal.TIME_PASSED, replica.now());
            task.starvedAt = task.time();
            storeFree(stored, task);
        }
    }

    /**
     * Stores a silence that listeners have yet to hear of. A row is claimed for that only by the {@code max-silence} of
     * the replica that last wrote it, which may have had another or none.
     *
     * @return false if it is to be tried again
     */
    boolean noteSilence(ClusterJob job, Stored stored) {
        Row row = stored.row();
        if (row == null || row.isClaimed() || !stored.commands().isEmpty()) {
            return row == null;
        }
        OpenRow task;
        try {
            task = open(job, row, 0);
        } catch (UnreadableRowException reportedElsewhere) {
            return true;
        }
        task.send(Signal.TIME_PASSED, replica.now());
        return task.entries.stream().noneMatch(LogEntry.Silent.class::isInstance) || storeFree(stored, task);
    }

    private boolean storeFree(Stored stored, OpenRow task) {
        Content content = contentOf(task);
        boolean isStored = store.commit(task.job.lane, List.of(new Change(stored, content, 0)));
        if (isStored) {
            afterWrite(task, content);
        }
        return isStored;
    }

    /**
     * Opens a row, and finds the outage that its lost fires may be due to.
     *
     * @param start when its claim began an attempt that it may not have stored, or zero
     */
    OpenRow open(ClusterJob job, Row row, long start) {
        OpenRow task = OpenRow.of(job, row.instance(), row.data());
        task.placeHolders = since -> groups.holdersSince(job, since);
        boolean isStored = task.isStoredUnder(row);
        task.outage = isStored ? null : outageBeforeClaim(task);
        if (start != 0 && !isStored) {
            task.replica = row.claimedBy();
            task.assumeStart(start);
        } else if (!row.isClaimed() && task.state.isInAttempt()) {
            // A row that was freed by hand still names its run.
            task.claimVersion = 0;
            task.send(new TaskEvent.ClaimLost(), task.time());
        }
        if (row.isClaimed() && task.outage == null) {
            // The claim of a replica that has gone silent keeps all others out.
            task.outage = new Driver.Outage(Nanos.plus(row.heartbeat(), 2 * timings.heartbeat()), Nanos.NEVER);
        }
        return task;
    }

    /** Applies a command to a task, which may be null before and after. An action that no longer applies is dropped. */
    @Nullable
    OpenRow apply(Command command, @Nullable OpenRow task, ClusterJob job, String instance) {
        if (command.kind() == Command.Kind.REMOVE || (task == null && command.kind() == Command.Kind.ASK)) {
            return null;
        } else if (task == null) {
            return OpenRow.fresh(job, instance, command.body(), replica.newLogId());
        } else if (command.kind() == Command.Kind.ASK) {
            task.send(new TaskEvent.Asked(command.action()), command.time());
            return task;
        }
        Declaration anew = declarationIn(command, job);
        if (job.isKeyed) {
            // A put gives a key its schedule. Its settings are those of the replicas that run it.
            anew = anew.with(job.runsHere() ? job.declaration.settings() : task.state.settings());
        }
        if (command.kind() == Command.Kind.MOVE && !hasHadItsRun(task.state)) {
            task.send(new TaskEvent.Declared(anew.with(Schedule.NONE)), command.time());
        }
        task.send(new TaskEvent.Declared(anew), command.time());
        return task;
    }

    static boolean hasHadItsRun(TaskState state) {
        return Math.min(state.waitingSince(), state.nextFire()) == Nanos.NEVER
                && state.record().fires().started() > 0;
    }

    /** Returns what to write. A long tail leaves the row for the log's table. */
    Content contentOf(OpenRow task) {
        LogPart part = null;
        if (task.tail.length() > RunLog.LONGEST_TAIL) {
            part = RunLog.partOf(task.logId, task.linesStored, task.tail, task.time());
            task.linesStored = part.lastLine();
            task.tail = "";
        }
        return task.content(timings.heartbeat() / 2, part);
    }

    /** Does what follows a write. A start is left out, since the replica that makes one tells of it as it does. */
    void afterWrite(OpenRow task, Content content) {
        List<LogEntry> entries = new ArrayList<>(task.entries);
        entries.removeIf(LogEntry.Started.class::isInstance);
        report(task, entries);
        if (task.claimVersion == 0) {
            replica.expect(task.job, content.wakeAt());
        }
        try {
            if (content.logPart() != null) {
                RunLog.foldAfter(content.logPart(), store, timings.runLogRetention());
            }
        } catch (DataAccessException failure) {
            // The next fold takes these lines too.
        }
    }

    void report(OpenRow task, List<LogEntry> entries) {
        if (!entries.isEmpty()) {
            entries.forEach(task.job.counts::add);
            task.job.onStored.accept(entries);
            replica.report(task.job, ClusterJob.taskNameOf(task.instance), entries);
        }
    }

    /** Returns when a claim's attempt started. Until its first renewal, a claim's heartbeat is the time of the claim. */
    long startOf(Row claimed) {
        long own = replica.startOf(claimed);
        return own != 0 ? own : Math.min(claimed.heartbeat(), replica.now());
    }

    private boolean applyToFree(ClusterJob job, List<Stored> all, List<Command> further) {
        List<Change> changes = new ArrayList<>();
        Map<OpenRow, Content> changed = new LinkedHashMap<>();
        for (Stored stored : all) {
            OpenRow task;
            try {
                task = apply(job, stored, further, 0);
            } catch (UnreadableRowException unreadable) {
                if (!further.isEmpty()) {
                    throw unreadable;
                }
                // Only actions wait, which such a row cannot take.
                String data = Objects.requireNonNull(stored.row()).data();
                changes.add(new Change(stored, new Content(data, replica.now(), 0), 0));
                continue;
            }
            long oldLog = logIdOf(job, stored.row());
            Content content = task == null ? null : changed.computeIfAbsent(task, this::contentOf);
            changes.add(new Change(stored, content, task != null && task.logId == oldLog ? 0 : oldLog));
        }
        if (!store.commit(job.lane, changes)) {
            return false;
        }
        changed.forEach(this::afterWrite);
        return true;
    }

    /** A damaged key is replaced by a put, and goes with a remove. */
    private @Nullable OpenRow apply(ClusterJob job, Stored stored, List<Command> further, long start) {
        List<Command> commands = Stream.concat(
                        stored.commands().stream().map(waiting -> Command.parse(waiting.text())), further.stream())
                .toList();
        OpenRow task = null;
        try {
            task = stored.row() == null ? null : open(job, stored.row(), start);
        } catch (UnreadableRowException unreadable) {
            if (!job.isKeyed
                    || !unreadable.isDamaged()
                    || commands.stream().allMatch(command -> command.kind() == Command.Kind.ASK)) {
                throw unreadable;
            }
        }
        for (Command command : commands) {
            task = apply(command, task, job, stored.instance());
        }
        return task;
    }

    private static long logIdOf(ClusterJob job, @Nullable Row row) {
        OpenRow task = row == null ? null : openIfReadable(job, row);
        return task == null ? 0 : task.logId;
    }

    private static @Nullable OpenRow openIfReadable(ClusterJob job, Row row) {
        try {
            return OpenRow.of(job, row.instance(), row.data());
        } catch (UnreadableRowException unreadable) {
            return null;
        }
    }

    private static Declaration declarationIn(Command command, ClusterJob job) {
        Declaration stored =
                OpenRow.fresh(job, job.name, command.body(), 0).state.declaration();
        return new Declaration(
                stored.schedule(), command.initialDelay(), stored.settings(), stored.role(), stored.isLeftToOthers());
    }

    /**
     * Fires from before this replica could run them are downtime, unless another replica could, or says that they wait
     * for it.
     */
    private Driver.@Nullable Outage outageBeforeClaim(OpenRow task) {
        ClusterJob job = task.job;
        long now = replica.now();
        long attended = job.runsHere()
                ? Math.max(replica.inTouchSince(), Math.max(job.turnedOnAt, job.threads.openSince()))
                : Nanos.NEVER;
        // A pause of many tasks may have ended at any time since the row was stored.
        long due = task.state.sharesPause() ? task.time() : task.state.wakeAt();
        if (due < Math.min(attended, now)) {
            // This one may have come in place of one that was killed, so the other must have seen the row wait.
            long heardAfter = attended == Nanos.NEVER ? Long.MIN_VALUE : Nanos.plus(due, timings.longestScanGap());
            attended = Math.min(attended, replica.runElsewhereSince(job, heardAfter));
        }
        boolean starvesElsewhere = now - task.starvedAt <= 2 * timings.heartbeat();
        // Downtime lasts until the first polls have had their turn.
        return task.time() < attended && due < attended && !starvesElsewhere
                ? new Driver.Outage(Long.MIN_VALUE, Nanos.plus(attended, 2 * timings.longestScanGap()))
                : null;
    }
}
