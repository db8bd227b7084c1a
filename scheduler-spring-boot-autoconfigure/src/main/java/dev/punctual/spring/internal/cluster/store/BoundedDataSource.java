package dev.punctual.spring.internal.cluster.store;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Connections with auto-commit on and two limits; each goes back to its pool as it came. A statement that passes the
 * first limit is cancelled on the server. The second, a little later, is on the socket: without it a database that
 * vanishes would hold our threads for hours. The socket's limit alone would leave the server waiting on a locked row.
 */
public final class BoundedDataSource extends DelegatingDataSource {

    private static final int SECONDS_TO_CANCEL = 3;

    private final int limitSeconds;
    private final Dialect dialect;

    BoundedDataSource(DataSource target, Dialect dialect, int limitSeconds) {
        super(target);
        this.dialect = dialect;
        this.limitSeconds = limitSeconds;
    }

    /** Takes a connection as a read-write transaction would, since some routers send all else to a read-only copy. */
    static <T> T asWriter(SqlSupplier<T> connecting) throws SQLException {
        boolean before = TransactionSynchronizationManager.isActualTransactionActive();
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            return connecting.get();
        } finally {
            TransactionSynchronizationManager.setActualTransactionActive(before);
        }
    }

    @Override
    public Connection getConnection() throws SQLException {
        return asWriter(() -> bounded(super.getConnection()));
    }

    private Connection bounded(Connection connection) throws SQLException {
        try {
            Borrowed borrowed = new Borrowed(connection);
            connection.setNetworkTimeout(Runnable::run, (limitSeconds + SECONDS_TO_CANCEL) * 1000);
            if (!borrowed.autoCommit) {
                connection.setAutoCommit(true);
            }
            return (Connection)
                    Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Connection.class}, borrowed);
        } catch (SQLException | RuntimeException failure) {
            JdbcUtils.closeConnection(connection);
            throw failure;
        }
    }

    interface SqlSupplier<T> {
        T get() throws SQLException;
    }

    /** A connection, and the settings that it came with. */
    private final class Borrowed implements InvocationHandler {

        private final Connection connection;
        private final boolean autoCommit;
        private final int networkTimeout;

        Borrowed(Connection connection) throws SQLException {
            this.connection = connection;
            this.autoCommit = connection.getAutoCommit();
            this.networkTimeout = connection.getNetworkTimeout();
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("close")) {
                giveBack();
                return null;
            }
            try {
                Object result = method.invoke(connection, arguments);
                if (result instanceof Statement statement && dialect.limitsEachStatement()) {
                    statement.setQueryTimeout(limitSeconds);
                }
                return result;
            } catch (InvocationTargetException failure) {
                throw failure.getTargetException();
            }
        }

        private void giveBack() {
            try (connection) {
                connection.setNetworkTimeout(Runnable::run, networkTimeout);
                if (connection.getAutoCommit() != autoCommit) {
                    connection.setAutoCommit(autoCommit);
                }
            } catch (SQLException broken) {
                // The statement has had its answer or its error, which "connection is closed" must not replace.
            }
        }
    }
}
