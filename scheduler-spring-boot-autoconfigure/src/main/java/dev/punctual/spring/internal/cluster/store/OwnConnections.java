package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * A few connections that the application cannot take, so that a job which holds its whole pool keeps its claim, and a
 * put after a commit cannot wait for itself. They are made beside the application's pool where that leads to the same
 * tables, and are otherwise borrowed from it. After a failure they are made anew from the {@code DataSource} as it then
 * is, which follows a new password or a replaced bean.
 *
 * <p>Each has auto-commit on, reads what is committed, and has two limits. A statement that passes the first is cancelled
 * on the server. The second, a little later, is on the socket: without it a database that vanishes would hold our
 * threads for hours.
 */
public final class OwnConnections extends AbstractDataSource {

    static final int MOST = 8;
    static final int LIMIT_SECONDS = 10;
    private static final int SECONDS_TO_CANCEL = 3;

    /** Servers and firewalls close a connection that is old, so one that has idled this long is checked first. */
    private static final long TRUSTED_FOR = 2 * Nanos.SECOND;

    private static final long KEPT_IDLE_FOR = 15 * Nanos.SECOND;

    /** Where connections come from, and whether that is beside the application's pool. */
    record Supply(DataSource dataSource, boolean isOwn, Runnable close) {}

    private final DataSource application;
    private final Dialect dialect;
    private final Semaphore permits = new Semaphore(MOST);

    /** The most recently used first. */
    private final Deque<Pooled> idle = new ConcurrentLinkedDeque<>();

    /** Those that have been lent, and are not closed. */
    private final Set<Pooled> all = ConcurrentHashMap.newKeySet();

    /** Where the application's connections lead. */
    private final List<String> destination;

    /** Null until the next connection is needed. Written under this object's lock. */
    private volatile @Nullable Supply source;

    /** Whether a borrowed connection may be kept, which a pool of one cannot allow. */
    private final boolean keepsOne;

    private final boolean borrows;
    private volatile boolean closed;

    /** Connects. For one of the cluster's threads. */
    OwnConnections(DataSource application, Dialect dialect, List<String> destination) throws SQLException {
        this.application = application;
        this.dialect = dialect;
        this.destination = destination;
        this.source = beside();
        this.borrows = source == null;
        this.keepsOne = !borrows || hasOneToSpare();
        if (borrows && keepsOne) {
            Log.info("Cluster scope keeps one connection of the application's DataSource, to renew claims.");
        } else if (borrows) {
            Log.warn("The DataSource has no connection to spare for renewing claims, so a job that holds its connection"
                    + " for long may be run again by another replica. Give the pool at least two.");
        }
    }

    /** Takes a connection as a read-write transaction would, since some routers send all else to a read-only copy. */
    static Connection asWriter(DataSource from) throws SQLException {
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            Connection connection = from.getConnection();
            try {
                // A lazy proxy chooses its target at the first real use.
                connection.getMetaData();
            } catch (SQLException | RuntimeException failure) {
                JdbcUtils.closeConnection(connection);
                throw failure;
            }
            return connection;
        } finally {
            TransactionSynchronizationManager.setActualTransactionActive(false);
        }
    }

    /** A wrapper around the pool may choose the user or the schema, and a copy of the pool would miss that. */
    static List<String> destinationOf(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        return Arrays.asList(
                database.getURL(), database.getUserName(), connection.getCatalog(), connection.getSchema());
    }

    @Override
    public Connection getConnection() throws SQLException {
        try {
            if (closed || !permits.tryAcquire(LIMIT_SECONDS, TimeUnit.SECONDS)) {
                throw new SQLTransientConnectionException(
                        closed ? "The application has closed" : "No connection came free", "08003");
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new SQLTransientConnectionException("Interrupted", "08003", interrupt);
        }
        try {
            Pooled pooled = takeIdle();
            return (pooled != null ? pooled : open()).lend();
        } catch (SQLException | RuntimeException | Error failure) {
            permits.release();
            throw failure;
        }
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return getConnection();
    }

    /**
     * Has the statements cancelled that have passed their limit. Call it several times a second: a driver's own timeout
     * wakes a thread for every statement. It does not block.
     */
    public void cancelOverdue() {
        for (Pooled pooled : all) {
            Statement statement = pooled.statement;
            if (statement != null && System.nanoTime() - pooled.statementSince > LIMIT_SECONDS * Nanos.SECOND) {
                pooled.statement = null;
                ClusterThreads.execute(() -> pooled.cancel(statement));
            }
        }
    }

    /** Closes the connections that have not been needed lately, but one. */
    public void trim() {
        Pooled oldest = idle.peekLast();
        if (oldest != null
                && idle.size() > 1
                && System.nanoTime() - oldest.idleSince > KEPT_IDLE_FOR
                && idle.remove(oldest)) {
            oldest.close();
        }
    }

    /** Closes what is idle. The next use connects again. */
    public void disconnect() {
        for (Pooled pooled = idle.poll(); pooled != null; pooled = idle.poll()) {
            pooled.close();
        }
        if (permits.tryAcquire(MOST)) {
            try {
                // One may have come back meanwhile, or another thread may be closing one.
                if (all.isEmpty()) {
                    dropSource(source);
                }
            } finally {
                permits.release(MOST);
            }
        }
    }

    public boolean areUnused() {
        return permits.availablePermits() == MOST;
    }

    public void close() {
        closed = true;
        disconnect();
        dropSource(source);
    }

    private @Nullable Pooled takeIdle() throws SQLException {
        for (Pooled pooled = idle.poll(); pooled != null; pooled = idle.poll()) {
            if (System.nanoTime() - pooled.idleSince < TRUSTED_FOR || pooled.connection.isValid(SECONDS_TO_CANCEL)) {
                return pooled;
            }
            pooled.close();
        }
        return null;
    }

    /** While the application's pool is empty, a borrower takes whichever of ours comes free first. */
    private Pooled open() throws SQLException {
        CompletableFuture<Pooled> opening = ClusterThreads.begin(this::connect);
        try {
            while (borrows && keepsOne && !opening.isDone()) {
                Pooled freed = takeIdle();
                if (freed != null) {
                    ClusterThreads.execute(() -> opening.handle((late, failure) -> late != null && late.close())
                            .join());
                    return freed;
                }
                LockSupport.parkNanos(Nanos.SECOND / 1_000);
            }
            return ClusterThreads.join(opening);
        } catch (CannotGetJdbcConnectionException failure) {
            throw failure.getCause() instanceof SQLException cause ? cause : new SQLException(failure);
        }
    }

    private Pooled connect() {
        Supply from = null;
        Connection connection = null;
        try {
            from = source();
            connection = asWriter(from.dataSource());
            return new Pooled(connection, from.isOwn());
        } catch (SQLException | RuntimeException failure) {
            JdbcUtils.closeConnection(connection);
            dropSource(from);
            throw new CannotGetJdbcConnectionException(
                    "Cannot connect", failure instanceof SQLException known ? known : new SQLException(failure));
        }
    }

    private synchronized Supply source() {
        Supply present = source;
        if (present == null) {
            present = borrows ? new Supply(application, false, () -> {}) : copyOfApplications();
            source = present;
        }
        return present;
    }

    private synchronized void dropSource(@Nullable Supply failed) {
        if (failed != null && failed.equals(source)) {
            source = null;
            failed.close().run();
        }
    }

    private @Nullable Supply beside() {
        Supply copy = null;
        try {
            copy = copyOfApplications();
            try (Connection connection = copy.dataSource().getConnection()) {
                if (destinationOf(connection).equals(destination)) {
                    return copy;
                }
            }
        } catch (SQLException | RuntimeException cannotBeCopied) {
            // Such as a pool from JNDI, which does not tell its password.
        }
        if (copy != null) {
            copy.close().run();
        }
        return null;
    }

    private Supply copyOfApplications() {
        boolean hikari = ClassUtils.isPresent(
                "com.zaxxer.hikari.HikariDataSource", getClass().getClassLoader());
        Supply copy = hikari ? HikariCopy.of(application) : null;
        return copy != null
                ? copy
                : new Supply(
                        DataSourceBuilder.derivedFrom(application)
                                .type(SimpleDriverDataSource.class)
                                .build(),
                        true,
                        () -> {});
    }

    private boolean hasOneToSpare() throws SQLException {
        Pooled first = new Pooled(asWriter(application), false);
        boolean hasAnother = ClusterThreads.begin(() -> {
                    try {
                        asWriter(application).close();
                        return true;
                    } catch (SQLException exhausted) {
                        return false;
                    }
                })
                .completeOnTimeout(false, 5, TimeUnit.SECONDS)
                .join();
        if (hasAnother) {
            idle.add(first);
        } else {
            first.close();
        }
        return hasAnother;
    }

    /** A connection, and the settings with which it goes back to where it came from. */
    private final class Pooled {

        final Connection connection;
        volatile long idleSince = System.nanoTime();

        // The latest statement of the present use, and when it was made.
        volatile @Nullable Statement statement;
        volatile long statementSince;

        private final boolean autoCommit;
        private final int isolation;
        private final int networkTimeout;

        Pooled(Connection connection, boolean isOwn) throws SQLException {
            this.connection = connection;
            this.autoCommit = connection.getAutoCommit();
            this.networkTimeout = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, (LIMIT_SECONDS + SECONDS_TO_CANCEL) * 1000);
            connection.setAutoCommit(true);
            this.isolation = connection.getTransactionIsolation();
            if (isolation != Connection.TRANSACTION_READ_COMMITTED) {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            }
            if (isOwn && dialect == Dialect.MYSQL) {
                try (Statement statement = connection.createStatement()) {
                    statement.execute("set session wait_timeout = " + Dialect.IDLE_TRANSACTION_SECONDS);
                }
            }
        }

        void cancel(Statement overdue) {
            try {
                overdue.cancel();
            } catch (SQLException endedOrBroken) {
                // The limit on the socket is left.
            }
        }

        Connection lend() {
            all.add(this);
            return (Connection) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Connection.class}, new Loan(this));
        }

        boolean close() {
            try (connection) {
                connection.setNetworkTimeout(Runnable::run, networkTimeout);
                if (isolation != Connection.TRANSACTION_READ_COMMITTED) {
                    connection.setTransactionIsolation(isolation);
                }
                connection.setAutoCommit(autoCommit);
                return true;
            } catch (SQLException broken) {
                return false;
            } finally {
                all.remove(this);
            }
        }
    }

    /** One use of a connection. */
    private final class Loan implements InvocationHandler {

        private final Pooled pooled;
        private boolean isOver;

        Loan(Pooled pooled) {
            this.pooled = pooled;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("close") || method.getName().equals("abort")) {
                giveBack(method.getName().equals("close"));
                return null;
            }
            try {
                Object result = method.invoke(pooled.connection, arguments);
                if (result instanceof Statement made) {
                    pooled.statementSince = System.nanoTime();
                    pooled.statement = made;
                }
                return result;
            } catch (InvocationTargetException failure) {
                throw failure.getTargetException();
            }
        }

        private void giveBack(boolean isSound) {
            if (isOver) {
                return;
            }
            isOver = true;
            pooled.statement = null;
            try {
                if (isSound && !closed && isReusable() && (!borrows || (keepsOne && idle.isEmpty()))) {
                    pooled.idleSince = System.nanoTime();
                    idle.addFirst(pooled);
                } else {
                    pooled.close();
                }
            } finally {
                permits.release();
            }
        }

        private boolean isReusable() {
            try {
                return !pooled.connection.isClosed() && pooled.connection.getAutoCommit();
            } catch (SQLException broken) {
                return false;
            }
        }
    }
}
