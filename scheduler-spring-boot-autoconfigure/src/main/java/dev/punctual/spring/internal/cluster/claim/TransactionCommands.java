package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.store.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The puts, removes and actions of one transaction of the application's. They are inserted just before its commit, and
 * applied just after. So the transaction locks no row that a replica needs, and nobody hears of what it rolls back.
 *
 * <p>Those that cannot be part of it, because it is on another database or has committed already, are stored after it.
 * Only the transaction's thread uses this.
 */
final class TransactionCommands implements TransactionSynchronization {

    private record Entry(ClusterJob job, String instance, Command command) {}

    private final Replica replica;
    private final List<Entry> entries = new ArrayList<>();
    private final Map<String, List<Command>> byInstance = new HashMap<>();

    /** How many entries there were at each savepoint. One that is not here was set before the first. */
    private final Map<Object, Integer> savepoints = new HashMap<>();

    private int inserted;

    /** Whether it is known that the commit is still to come. */
    private boolean isBeforeCommit;

    /** Why an insert has failed at a stage in which Spring passes on nothing that is thrown. */
    private @Nullable DataAccessException lateFailure;

    private TransactionCommands(Replica replica) {
        this.replica = replica;
    }

    /** Has a command wait for this thread's transaction, and says whether there is one. */
    static boolean add(Replica replica, ClusterJob job, String instance, Command command) {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return false;
        }
        TransactionCommands present = find(replica);
        if (present == null) {
            present = new TransactionCommands(replica);
            TransactionSynchronizationManager.registerSynchronization(present);
        }
        present.add(new Entry(job, instance, command));
        return true;
    }

    /** Returns what this thread's transaction has asked of a row. */
    static List<Command> of(Replica replica, String instance) {
        TransactionCommands present =
                TransactionSynchronizationManager.isSynchronizationActive() ? find(replica) : null;
        return present == null ? List.of() : present.byInstance.getOrDefault(instance, List.of());
    }

    private static @Nullable TransactionCommands find(Replica replica) {
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof TransactionCommands ours && ours.replica.equals(replica)) {
                return ours;
            }
        }
        return null;
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, entries.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        int kept = Math.min(entries.size(), savepoints.getOrDefault(savepoint, 0));
        List<Entry> dropped = entries.subList(kept, entries.size());
        dropped.forEach(entry -> {
            List<Command> ofRow = Objects.requireNonNull(byInstance.get(entry.instance()));
            ofRow.remove(ofRow.size() - 1);
        });
        dropped.clear();
        inserted = Math.min(inserted, kept);
    }

    /** What this throws rolls the transaction back, and reaches its caller. */
    @Override
    public void beforeCommit(boolean readOnly) {
        isBeforeCommit = true;
        try {
            insert();
        } catch (TransactionException late) {
            // Spring takes this kind for a commit that has failed, and rolls nothing back.
            throw new QueryTimeoutException(String.valueOf(late.getMessage()), late);
        }
    }

    /** Takes what was added by another's {@code beforeCommit}. A rollback that follows takes it back. */
    @Override
    public void beforeCompletion() {
        isBeforeCommit = false;
        try {
            insert();
        } catch (DataAccessException failure) {
            lateFailure = failure;
        } catch (TransactionException pastItsTimeout) {
            // The transaction is being rolled back. Should it commit all the same, these are stored after it.
        }
    }

    /** The failure may have ended the transaction though its commit has returned, so nothing is stored after it. */
    @Override
    public void afterCommit() {
        if (lateFailure != null) {
            throw lateFailure;
        }
    }

    @Override
    public void afterCompletion(int status) {
        if (status != STATUS_COMMITTED || lateFailure != null) {
            return;
        }
        List<Entry> left = entries.subList(inserted, entries.size());
        if (!left.isEmpty()) {
            replica.store.addCommands(replica.sql, rowsOf(left));
        }
        replica.applyCommands(List.copyOf(byInstance.keySet()));
        byInstance
                .keySet()
                .forEach(instance ->
                        Optional.ofNullable(replica.runner.find(instance)).ifPresent(HeldClaim::reviewSoon));
    }

    private void add(Entry entry) {
        entries.add(entry);
        byInstance
                .computeIfAbsent(entry.instance(), first -> new ArrayList<>(1))
                .add(entry.command());
        if (isBeforeCommit) {
            insert();
        }
    }

    private void insert() {
        Sql callers = inserted == entries.size() ? null : replica.sql.inCallersTransaction();
        if (callers != null) {
            replica.store.addCommands(callers, rowsOf(entries.subList(inserted, entries.size())));
            inserted = entries.size();
        }
    }

    private static List<@Nullable Object[]> rowsOf(List<Entry> some) {
        return some.stream()
                .<@Nullable Object[]>map(entry -> new Object[] {
                    entry.job().lane, entry.instance(), entry.command().toText()
                })
                .toList();
    }
}
