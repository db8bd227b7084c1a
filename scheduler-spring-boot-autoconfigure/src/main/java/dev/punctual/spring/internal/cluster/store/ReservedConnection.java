package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.engine.Work;
import dev.punctual.internal.log.Log;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.util.ClassUtils;

/**
 * One connection that the application cannot take, so that a job which holds every pooled connection keeps its claim.
 * It is made beside the application's pool where that leads to the same tables, and is otherwise kept out of the pool.
 */
final class ReservedConnection implements Connections {

    /** Short, since all claims share the connection: a locked row must not hold up the renewal of the others. */
    static final int LIMIT_SECONDS = 2;

    /**
     * Where the connection comes from.
     *
     * @param evict closes a connection that has been given back
     */
    record Source(DataSource dataSource, Runnable evict, Runnable close) {

        Source(DataSource dataSource) {
            this(dataSource, () -> {}, () -> {});
        }
    }

    private final Source source;
    private final DataSource bounded;
    private final ReentrantLock lock = new ReentrantLock(true);

    // Guarded by the lock.
    private @Nullable Connection held;
    private boolean closed;

    private ReservedConnection(Source source, Dialect dialect) {
        this.source = source;
        this.bounded = new BoundedDataSource(source.dataSource(), dialect, LIMIT_SECONDS);
    }

    /** Connects. For one of the cluster's threads. */
    static Connections open(DataSource application, Dialect dialect) throws SQLException {
        Connections pooled = Connections.from(new BoundedDataSource(application, dialect, LIMIT_SECONDS));
        Connections own = beside(application, dialect, pooled.use(ReservedConnection::destination));
        if (own != null) {
            return own;
        }
        Connections kept = new ReservedConnection(new Source(application), dialect);
        kept.use(Connection::getAutoCommit);
        if (hasAnother(pooled)) {
            Log.info("Cluster scope keeps one connection of the application's DataSource, to renew claims.");
            return kept;
        }
        kept.close();
        Log.warn("The DataSource has no connection to spare for renewing claims, so a job that holds its connection"
                + " for long may be run again by another replica. Give the pool at least two.");
        return pooled;
    }

    private static @Nullable Connections beside(DataSource application, Dialect dialect, List<String> destination) {
        Connections own = null;
        try {
            own = new ReservedConnection(copyOf(application), dialect);
            if (own.use(ReservedConnection::destination).equals(destination)) {
                return own;
            }
        } catch (SQLException | RuntimeException cannotBeCopied) {
            // Such as a pool from JNDI, which does not tell its password.
        }
        if (own != null) {
            own.close();
        }
        return null;
    }

    private static Source copyOf(DataSource application) {
        boolean hikari =
                ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", ReservedConnection.class.getClassLoader());
        Source copy = hikari ? HikariCopy.of(application) : null;
        return copy != null
                ? copy
                : new Source(DataSourceBuilder.derivedFrom(application)
                        .type(SimpleDriverDataSource.class)
                        .build());
    }

    /** A wrapper around the pool may choose the user or the schema, and a copy of the pool would miss that. */
    private static List<String> destination(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        return Arrays.asList(
                database.getURL(), database.getUserName(), connection.getCatalog(), connection.getSchema());
    }

    private static boolean hasAnother(Connections pooled) {
        return ClusterThreads.begin(() -> {
                    try {
                        return pooled.use(connection -> true);
                    } catch (SQLException exhausted) {
                        return false;
                    }
                })
                .completeOnTimeout(false, 5, TimeUnit.SECONDS)
                .join();
    }

    @Override
    public <T> T use(Work<T> work) throws SQLException {
        lock.lock();
        try {
            boolean reused = held != null;
            try {
                return attempt(work);
            } catch (SQLException failure) {
                // Servers and firewalls close a connection that is old. What runs here may safely run twice.
                if (reused && !Sql.isTimeout(failure)) {
                    return attempt(work);
                }
                throw failure;
            }
        } finally {
            lock.unlock();
        }
    }

    private <T> T attempt(Work<T> work) throws SQLException {
        if (closed) {
            throw new SQLException("The application has closed", "08003");
        }
        if (held == null) {
            held = bounded.getConnection();
        }
        try {
            return work.on(held);
        } catch (SQLException failure) {
            // After a failover the old connection may still answer, from a server that has become read-only.
            if (!Sql.isTimeout(failure)) {
                disconnect();
            }
            throw failure;
        }
    }

    @Override
    public void disconnect() {
        lock.lock();
        try {
            JdbcUtils.closeConnection(held);
            held = null;
            source.evict().run();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            disconnect();
            closed = true;
            source.close().run();
        } finally {
            lock.unlock();
        }
    }
}
