package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.KeyQueries;
import dev.punctual.spring.internal.keys.KeyTotals;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * A method's keys in cluster scope. A key is a row like any task's, and nothing of it is kept in memory. What the views
 * show of all keys is read when they ask, and stays as it is in an outage.
 */
final class ClusterKeys implements MethodKeys, Replica.Member {

    /** The forecast plays this many keys: those that are due first. */
    private static final int MOST_FORECAST = 5_000;

    private static final int MOST_NAMED = 100;

    /** Totals read every row. A view waits this long for them, and otherwise gets the last ones. */
    private static final long LONGEST_WAIT_FOR_TOTALS = Nanos.SECOND / 10;

    /** Keeps slow totals from taking more than a twentieth of one connection's time. */
    private static final int TOTALS_KEPT_FOR = 20;

    /** Totals, and on the database's clock when they were read and how long that took. */
    private record Totals(KeyTotals sums, long at, long took) {}

    private final Replica replica;
    private final KeyedSpec method;
    private final ClusterJob job;
    private final PoolAccess threads;
    private final Lane lane;
    private final KeyQueries queries;
    private final Consumer<Lane> starter;
    private final RowRefresher notableRefresher;
    private final RowRefresher totalsRefresher;

    /** What this replica has stored of all keys. Both are guarded by the history. */
    private final TaskHistory history = new TaskHistory();

    private final TaskLog log = new TaskLog();

    /** Written under the same lock. */
    private volatile Setbacks setbacks = Setbacks.NONE;

    // Each is written by its refresher alone.
    private volatile List<RowView> notable = List.of();
    private volatile Map<String, Object> damaged = Map.of();
    private volatile @Nullable Totals totals;

    private volatile boolean isStarted;

    // The sweep's alone: the last of the keys that it has found silent by that max-silence, and when it looks again.
    private @Nullable Duration watchedSilence;
    private KeyQueries.Silent lastSilent = KeyQueries.Silent.BEFORE_ALL;
    private long nextSilenceLook;

    /** Reads no key. The starter has the replica poll a lane. */
    ClusterKeys(KeyedSpec method, Replica replica, Consumer<Lane> starter) {
        this.replica = replica;
        this.method = method;
        this.starter = starter;
        this.threads = replica.engine.poolAccess(method.asTask());
        this.job = new ClusterJob(
                method.name(),
                true,
                replica.store.laneOf(method.name()),
                method.declaration(),
                replica.threadsOf(threads),
                replica::pauses);
        replica.engine.fleet().declare(job.name, job.declaration.settings(), Scope.CLUSTER);
        job.declaredAt = replica.now();
        job.groupedAt = job.declaredAt;
        this.lane = new Lane(replica, threads, this::offer);
        this.queries = new KeyQueries(replica.store, method.name());
        this.notableRefresher = new RowRefresher(this::readNotable, replica.health, Nanos.SECOND);
        this.totalsRefresher = new RowRefresher(this::readTotals, replica.health, LONGEST_WAIT_FOR_TOTALS);
        job.onStored = entries -> {
            synchronized (history) {
                entries.forEach(history::add);
                entries.forEach(log::add);
                entries.forEach(this::noteSetback);
            }
        };
    }

    @Override
    public ClusterJob job() {
        return job;
    }

    @Override
    public Lane lane() {
        return lane;
    }

    @Override
    public Replica.@Nullable Code codeFor(String instance) {
        return mayRun() ? new Replica.Code(job, method.work().apply(job.keyOf(instance)), failure -> false) : null;
    }

    @Override
    public synchronized void start() {
        if (!isStarted) {
            isStarted = true;
            starter.accept(lane);
        }
    }

    @Override
    public boolean followsTransactions() {
        return true;
    }

    @Override
    public void put(String key, Schedule schedule) {
        submit(key, Command.declaring(Command.Kind.PUT, job.declarationOfKey(schedule), replica.now()));
    }

    @Override
    public void remove(String key) {
        submit(key, Command.removing(replica.now()));
    }

    @Override
    public String name() {
        return job.name;
    }

    @Override
    public Optional<ManagedTask> key(String key) {
        if (!KeyedSpec.isKey(key)) {
            return Optional.empty();
        }
        return reading(() -> views(List.of(job.instanceOf(key)))).stream()
                .<ManagedTask>map(view -> view)
                .findFirst();
    }

    @Override
    public Page keys(String search, boolean worstFirst, long offset, int limit) {
        if (!KeyedSpec.couldBeInName(search)) {
            return new Page(0, List.of());
        }
        String part = method.nameOf("").toLowerCase(Locale.ROOT).contains(search) ? "" : search;
        long silentBefore = silentBefore();
        return reading(() -> {
            List<String> found = queries.page(part, worstFirst, silentBefore, offset, limit);
            long total = found.isEmpty() ? 0 : offset + found.size();
            if (found.size() == limit && !part.isEmpty() && !worstFirst) {
                // The names up to here have been read, so a search passes each name once.
                total += queries.count(part, found.get(limit - 1));
            } else if (found.size() == limit || (found.isEmpty() && offset > 0)) {
                total = Math.max(total, part.isEmpty() ? totals().keys() : queries.count(part, ""));
            }
            return new Page(total, List.copyOf(views(found)));
        });
    }

    @Override
    public Suspects suspects(long since) {
        // Read first, so that a key whose setback is among these has it in its row.
        Setbacks ofAll = setbacks;
        return reading(() -> {
            KeyQueries.Suspected found = queries.suspected(since, silentBefore(), replica.now());
            return new Suspects(
                    List.copyOf(views(found.instances())), found.troubled(), found.silent(), found.areAll(), ofAll);
        });
    }

    @Override
    public Census census() {
        totals();
        Totals last = totals;
        return last == null ? new Census(0, null) : new Census(last.sums().keys(), Nanos.toInstant(last.at()));
    }

    @Override
    public TaskSnapshot snapshot() {
        return snapshot(totals(), RowView::snapshot);
    }

    @Override
    public TaskSnapshot glance() {
        Totals last = totals;
        return snapshot(last == null ? KeyTotals.NONE : last.sums(), RowView::glance);
    }

    @Override
    public Counts counts() {
        return job.counts.read(0, glance().silence());
    }

    @Override
    public Placement placement() {
        return threads.placement();
    }

    @Override
    public TaskHistory history() {
        synchronized (history) {
            return history.copy();
        }
    }

    @Override
    public void redeclare(UnaryOperator<Declaration> change) {
        Declaration anew = change.apply(job.declaration);
        replica.engine.fleet().declare(job.name, anew.settings(), Scope.CLUSTER);
        job.redeclare(anew, replica.now());
    }

    @Override
    public void steerKeys(TaskAction action) {
        replica.fleet.steer(SharedPauses.ofMethod(job.name), action);
    }

    @Override
    public boolean isInCluster() {
        return true;
    }

    @Override
    public boolean isUnattended() {
        return replica.fleet.runsNowhere(job);
    }

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        List<Run> ofAnyKey;
        synchronized (history) {
            ofAnyKey = log.runs();
        }
        return firstDue().stream()
                .flatMap(key -> key.forecastTasks(clocks).stream())
                .map(key -> key.recentRuns().isEmpty() ? key.withRecentRuns(ofAnyKey) : key)
                .toList();
    }

    @Override
    public @Nullable String leftOutOfForecast(int played) {
        if (!replica.health.isUp()) {
            return "The keys of '" + name() + "' are left out, since the database is out of reach.";
        }
        return played < MOST_FORECAST
                ? null
                : "Of the keys of '" + name() + "' only the 5,000 that are due first are played.";
    }

    /** Returns what health shows of the keys that are set aside, as last read. */
    Map<String, Object> damaged() {
        return damaged;
    }

    /** Removes the keys that have been finished for longer than they are to be kept. */
    void dropFinished() {
        Duration kept = job.declaration.settings().keepFinished();
        long end = System.nanoTime() + replica.rows.timings.longestScanGap();
        while (kept != null && mayRun() && System.nanoTime() - end < 0) {
            long before = Nanos.minus(replica.now(), Nanos.of(kept));
            if (before <= 0
                    || !replica.rows.removeFinished(job, replica.store.finishedBefore(job.lane, before), before)) {
                return;
            }
        }
    }

    /** Has listeners hear of the silences for which no row is claimed. It reads each silent key once. */
    void noticeSilences() {
        Duration most = job.declaration.settings().maxSilence();
        if (most == null || !mayRun() || replica.now() < nextSilenceLook) {
            return;
        }
        lastSilent = most.equals(watchedSilence) ? lastSilent : KeyQueries.Silent.BEFORE_ALL;
        watchedSilence = most;
        List<KeyQueries.Silent> some = queries.silent(lastSilent, silentBefore());
        if (some.isEmpty()) {
            nextSilenceLook = replica.now() + replica.rows.timings.heartbeat();
            return;
        }
        // A key that is claimed or changed meanwhile is written anew, and so gets its time from that write.
        replica.rows
                .store
                .read(job.lane, some.stream().map(KeyQueries.Silent::instance).toList())
                .forEach(stored -> replica.rows.noteSilence(job, stored));
        lastSilent = some.get(some.size() - 1);
    }

    private Lane.@Nullable Offer offer() {
        if (!mayRun() || replica.rows.groups.isWaiting(job)) {
            return null;
        }
        long now = replica.now();
        String which = job.sharedPause(now) == null ? "" : " and execution_time <= " + OpenRow.despitePause(now);
        GroupName group = job.declaration.settings().group();
        return new Lane.Offer(
                replica.store.claimable(job.lane, which),
                job.mayClaimAhead(),
                Math.min(Lane.MOST_AT_ONCE, group == null ? Lane.MOST_AT_ONCE : group.limit()));
    }

    /** A pause of many tasks is no silence, and is not in the rows. */
    private long silentBefore() {
        Duration maxSilence = job.declaration.settings().maxSilence();
        long now = replica.now();
        Pause pause = job.sharedPause(now);
        long until = pause == null || pause.at() == null ? now : Nanos.sinceEpoch(pause.at());
        return maxSilence == null ? 0 : until - Nanos.of(maxSilence);
    }

    private void noteSetback(LogEntry entry) {
        Setbacks before = setbacks;
        if (entry instanceof LogEntry.Missed missed) {
            setbacks = before.plus(Setbacks.missedAt(missed.last()));
        } else if (entry instanceof LogEntry.Ended ended && ended.outcome().isFailure()) {
            setbacks = before.plus(Setbacks.failedAt(ended.start() + ended.duration()));
        }
    }

    private boolean mayRun() {
        return isStarted && job.runsHere() && threads.openedAt() != Nanos.NEVER;
    }

    private void submit(String key, Command command) {
        String instance = job.instanceOf(key);
        if (!TransactionCommands.add(replica, job, instance, command)) {
            replica.rows.submit(job, instance, command);
        }
        notableRefresher.expire();
        totalsRefresher.expire();
    }

    private List<RowView> firstDue() {
        try {
            return replica.health.isUp() ? views(queries.firstDue(MOST_FORECAST)) : List.of();
        } catch (DataAccessException failure) {
            replica.health.failed(DatabaseHealth.Probe.READ, failure);
            return List.of();
        }
    }

    private TaskSnapshot snapshot(KeyTotals sums, Function<RowView, TaskSnapshot> reader) {
        notableRefresher.refresh();
        List<TaskSnapshot> shown = notable.stream().map(reader).toList();
        synchronized (history) {
            return sums.snapshot(name(), job.declaration.settings(), shown, log.runs(), job.sharedPause(replica.now()));
        }
    }

    private KeyTotals totals() {
        Totals last = totals;
        if (last == null || last.took() < LONGEST_WAIT_FOR_TOTALS / 2) {
            totalsRefresher.refresh();
        } else if (replica.now() - last.at() > TOTALS_KEPT_FOR * last.took()) {
            totalsRefresher.refreshInBackground();
        }
        last = totals;
        return last == null ? KeyTotals.NONE : last.sums();
    }

    private void readTotals() {
        long now = replica.now();
        KeyTotals[] sums = {KeyTotals.NONE};
        // Under a pause a row is due with no fire waiting.
        long dueBy = job.sharedPause(now) == null ? now : -1;
        queries.totals(dueBy, alike -> sums[0] = sums[0].plus(OpenRow.totalsOf(alike)));
        totals = new Totals(sums[0], now, replica.now() - now);
    }

    private void readNotable() {
        List<RowView> keys = views(queries.notable(replica.now()));
        notable = keys;
        boolean anyIsDamaged = keys.stream().anyMatch(key -> key.glance().endedBy() != null);
        damaged = !anyIsDamaged
                ? Map.of()
                : Map.of(
                        "count",
                        queries.countDamaged(),
                        "keys",
                        queries.damaged(MOST_NAMED).stream()
                                .map(ClusterJob::taskNameOf)
                                .toList());
    }

    private List<RowView> views(List<String> instances) {
        return replica.rows.store.read(job.lane, instances).stream()
                .map(stored -> new RowView(replica, job, stored, threads::placement))
                .filter(RowView::exists)
                .toList();
    }

    private <T> T reading(Supplier<T> query) {
        return replica.forUser("Cannot read the keys of '" + name() + "'", query);
    }
}
