package dev.punctual.spring.internal.keyed;

import java.util.HashSet;
import java.util.Set;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds back a change that cannot be part of the caller's transaction, so that a rollback drops it all the same. */
final class AfterCommit implements TransactionSynchronization {

    private final Runnable change;
    private final Set<Object> laterSavepoints = new HashSet<>();
    private boolean undone;

    private AfterCommit(Runnable change) {
        this.change = change;
    }

    /**
     * Says whether there is a transaction to wait for.
     *
     * @param check throws if the change is bound to fail. It runs at once, while a throw still reaches the caller
     */
    static boolean defer(Runnable change, Runnable check) {
        boolean inTransaction = TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
        if (inTransaction) {
            check.run();
            TransactionSynchronizationManager.registerSynchronization(new AfterCommit(change));
        }
        return inTransaction;
    }

    /** Not {@code afterCommit}, which is lost on a synchronization that is registered from another's. */
    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_COMMITTED && !undone) {
            change.run();
        }
    }

    /** Only savepoints that are set after the change are heard of, so a rollback to any other undoes it. */
    @Override
    public void savepoint(Object savepoint) {
        laterSavepoints.add(savepoint);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        undone |= !laterSavepoints.contains(savepoint);
    }
}
