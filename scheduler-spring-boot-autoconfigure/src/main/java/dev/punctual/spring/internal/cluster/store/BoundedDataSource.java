package dev.punctual.spring.internal.cluster.store;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * The application's connections, with auto-commit on and a limit on how long an answer may take; each goes back as it
 * came. Without the limit, a database that vanishes without closing its sockets would hold our threads for hours.
 * Being another {@code DataSource} to Spring, this one also joins no transaction of a caller's.
 */
public final class BoundedDataSource extends DelegatingDataSource {

    private static final int NETWORK_TIMEOUT_MILLIS = 10_000;

    public BoundedDataSource(DataSource target) {
        super(target);
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        try {
            Loan loan = new Loan(connection, connection.getAutoCommit(), connection.getNetworkTimeout());
            loan.configure(true, NETWORK_TIMEOUT_MILLIS);
            return (Connection)
                    Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Connection.class}, loan);
        } catch (SQLException | RuntimeException failure) {
            JdbcUtils.closeConnection(connection);
            throw failure;
        }
    }

    /** A connection, and the settings that it came with. */
    private record Loan(Connection connection, boolean autoCommit, int networkTimeout) implements InvocationHandler {

        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("close")) {
                giveBack();
                return null;
            }
            try {
                return method.invoke(connection, arguments);
            } catch (InvocationTargetException failure) {
                throw failure.getTargetException();
            }
        }

        void configure(boolean commits, int timeout) throws SQLException {
            connection.setNetworkTimeout(Runnable::run, timeout);
            if (!autoCommit) {
                connection.setAutoCommit(commits);
            }
        }

        private void giveBack() throws SQLException {
            try (connection) {
                if (!connection.isClosed()) {
                    configure(autoCommit, networkTimeout);
                }
            }
        }
    }
}
