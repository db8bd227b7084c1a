package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What meters, health and findings need of one method's keys. Each key reports its own changes, under its own lock, so
 * that a reading walks none of them. This object's lock is a leaf.
 */
final class KeyTally {

    /**
     * A key that owes a success. Those whose silence has been announced come first, since a calendar can move
     * {@code since} ahead of others while the silence stays too long.
     */
    record Debt(boolean isAnnounced, long since, String name) {}

    /** A key that has had a setback, and when it last had. */
    record Troubled(long until, String name) {}

    /** What a key has last reported. */
    record Entries(
            @Nullable Debt debt,
            @Nullable Troubled trouble,
            @Nullable Muted muted,
            Setbacks setbacks) {}

    /** A key that has finished, and so has no driver to wake it when its pause ends. */
    record Muted(long until, String name) {}

    private static final Debt FIRST_UNANNOUNCED = new Debt(false, Long.MIN_VALUE, "");

    /** Stands for a key that has left, though its run may go on. */
    private static final Entries GONE = new Entries(new Debt(false, Nanos.NEVER, ""), null, null, Setbacks.NONE);

    final String method;
    final MeterCounts counts = new MeterCounts();
    final Set<NodeTask> running = ConcurrentHashMap.newKeySet();

    /** Keys that wait for a retry, and lose the fires that come meanwhile. */
    final Set<NodeTask> retrying = ConcurrentHashMap.newKeySet();

    /** Keys that have been stored ahead, and are yet to be scheduled. */
    final Map<String, NodeTask> drafts = new ConcurrentHashMap<>();

    /** Keys that were removed during a run, until it ends. A key that is put under the same name waits for that. */
    final Map<String, NodeTask> removedInRun = new ConcurrentHashMap<>();

    /** Hears, outside every lock, the name of a key that has no run left and none to come. It may hear of one twice. */
    volatile Consumer<String> onFinished = name -> {};

    // Guarded by this.
    private final NavigableMap<Debt, NodeTask> debts =
            new TreeMap<>(Comparator.comparing((Debt debt) -> !debt.isAnnounced())
                    .thenComparingLong(Debt::since)
                    .thenComparing(Debt::name));
    private final NavigableMap<Troubled, NodeTask> troubled =
            new TreeMap<>(Comparator.comparingLong(Troubled::until).reversed().thenComparing(Troubled::name));
    private final NavigableMap<Muted, NodeTask> muted =
            new TreeMap<>(Comparator.comparingLong(Muted::until).thenComparing(Muted::name));
    private Setbacks ofAll = Setbacks.NONE;

    KeyTally(String method) {
        this.method = method;
    }

    /** Call under the key's lock, after each of its steps. */
    void update(NodeTask key) {
        TaskState state = key.presentState();
        if (state != null
                && state.openRun() != null
                && !state.isInAttempt()
                && state.schedule().namesFires()) {
            retrying.add(key);
        } else {
            retrying.remove(key);
        }
        long since = key.record.owedSince();
        long until = key.record.troubledUntil(key.hasDriver());
        long pauseEnd = key.hasDriver() ? Nanos.NEVER : key.record.pausedUntil();
        Entries now = new Entries(
                since == Nanos.NEVER ? null : new Debt(key.record.isSilenceAnnounced(), since, key.name()),
                until == 0 ? null : new Troubled(until, key.name()),
                pauseEnd == Nanos.NEVER ? null : new Muted(pauseEnd, key.name()),
                key.record.setbacks());
        if (!now.equals(key.indexed)) {
            replace(key, GONE.equals(key.indexed) ? GONE : now);
        }
    }

    void forget(NodeTask key) {
        synchronized (key) {
            replace(key, GONE);
        }
    }

    /** Returns one or two keys, of which one is silent for too long if any is. */
    synchronized List<NodeTask> mostSilent() {
        return Stream.of(debts.firstEntry(), debts.ceilingEntry(FIRST_UNANNOUNCED))
                .filter(Objects::nonNull)
                .map(Map.Entry::getValue)
                .distinct()
                .toList();
    }

    /** Returns keys whose silence has been announced, or began before a monotonic time. */
    synchronized List<NodeTask> silent(long before, int most) {
        return first(debts, debt -> debt.isAnnounced() || debt.since() < before, most);
    }

    /** Returns keys that have had a setback since a time on the wall clock, the latest first. */
    synchronized List<NodeTask> troubledSince(long time, int most) {
        return first(troubled, trouble -> trouble.until() >= time, most);
    }

    /** Returns finished keys that have yet to notice that their pause has ended by a time on the wall clock. */
    synchronized List<NodeTask> unmutedBy(long time, int most) {
        return first(muted, pause -> pause.until() <= time, most);
    }

    /** Returns the setbacks of all keys, those that have left too. */
    synchronized Setbacks setbacks() {
        return ofAll;
    }

    private synchronized void replace(NodeTask key, Entries now) {
        Entries before = key.indexed;
        boolean stays = !GONE.equals(now);
        move(debts, key, before == null ? null : before.debt(), stays ? now.debt() : null);
        move(troubled, key, before == null ? null : before.trouble(), now.trouble());
        move(muted, key, before == null ? null : before.muted(), now.muted());
        key.indexed = now;
        ofAll = ofAll.plus(key.record.setbacks());
    }

    private static <P> void move(Map<P, NodeTask> index, NodeTask key, @Nullable P from, @Nullable P to) {
        if (from != null) {
            index.remove(from, key);
        }
        if (to != null) {
            index.put(to, key);
        }
    }

    private static <P> List<NodeTask> first(Map<P, NodeTask> index, Predicate<P> wanted, int most) {
        return index.entrySet().stream()
                .takeWhile(entry -> wanted.test(entry.getKey()))
                .limit(most)
                .map(Map.Entry::getValue)
                .toList();
    }
}
