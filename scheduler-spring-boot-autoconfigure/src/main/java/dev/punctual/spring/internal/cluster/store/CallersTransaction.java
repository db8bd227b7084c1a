package dev.punctual.spring.internal.cluster.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds the transaction that the putting or removing of a key is to be part of. Nothing else joins one. */
final class CallersTransaction {

    private CallersTransaction() {}

    /** Returns null also in a listener that runs after the commit: the connection is still bound, but none will commit it. */
    static @Nullable Connection connectionTo(DataSource source) {
        DataSource target = source instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource())
                : source;
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()
                || !(TransactionSynchronizationManager.getResource(target) instanceof ConnectionHolder holder)) {
            return null;
        }
        try {
            // Spring binds a connection to a transaction of another database too, and leaves it on auto-commit.
            return holder.getConnection().getAutoCommit() ? null : holder.getConnection();
        } catch (SQLException broken) {
            throw new CannotGetJdbcConnectionException("The transaction's connection is broken", broken);
        }
    }
}
