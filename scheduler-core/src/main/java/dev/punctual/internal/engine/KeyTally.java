package dev.punctual.internal.engine;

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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What meters and health need of one method's keys. Each key reports its own changes, under its own lock, so that a
 * reading walks none of them. This object's lock is a leaf.
 */
final class KeyTally {

    /**
     * A key that owes a success. Those whose silence has been announced come first, since a calendar can move
     * {@code since} ahead of others while the silence stays too long.
     */
    record Debt(boolean isAnnounced, long since, String name) {}

    private static final Comparator<Debt> LONGEST_FIRST = Comparator.comparing((Debt debt) -> !debt.isAnnounced())
            .thenComparingLong(Debt::since)
            .thenComparing(Debt::name);
    private static final Debt FIRST_UNANNOUNCED = new Debt(false, Long.MIN_VALUE, "");

    /** Stands for a key that has left, though its run may go on. */
    private static final Debt GONE = new Debt(false, Nanos.NEVER, "");

    final String method;
    final MeterCounts counts = new MeterCounts();
    final Set<NodeTask> running = ConcurrentHashMap.newKeySet();
    final TroubledKeys troubled = new TroubledKeys();

    /** Keys that have been stored ahead, and are yet to be scheduled. */
    final Map<String, NodeTask> drafts = new ConcurrentHashMap<>();

    /** Keys that were removed during a run, until it ends. A key that is put under the same name waits for that. */
    final Map<String, NodeTask> removedInRun = new ConcurrentHashMap<>();

    /** Hears, outside every lock, the name of a key that has no run left and none to come. It may hear of one twice. */
    volatile Consumer<String> onFinished = name -> {};

    /** Guarded by this. */
    private final NavigableMap<Debt, NodeTask> debts = new TreeMap<>(LONGEST_FIRST);

    KeyTally(String method) {
        this.method = method;
    }

    /** Call under the key's lock, after each of its steps. */
    void update(NodeTask key) {
        troubled.update(key);
        long since = key.record.owedSince();
        Debt debt = since == Nanos.NEVER ? null : new Debt(key.record.isSilenceAnnounced(), since, key.name());
        if (!Objects.equals(debt, key.debt) && !GONE.equals(key.debt)) {
            replace(key, debt);
        }
    }

    void forget(NodeTask key) {
        synchronized (key) {
            replace(key, null);
            key.debt = GONE;
            troubled.forget(key);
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
        return debts.entrySet().stream()
                .takeWhile(debt -> debt.getKey().isAnnounced() || debt.getKey().since() < before)
                .limit(most)
                .map(Map.Entry::getValue)
                .toList();
    }

    private synchronized void replace(NodeTask key, @Nullable Debt debt) {
        if (key.debt != null) {
            debts.remove(key.debt, key);
        }
        if (debt != null) {
            debts.put(debt, key);
        }
        key.debt = debt;
    }
}
