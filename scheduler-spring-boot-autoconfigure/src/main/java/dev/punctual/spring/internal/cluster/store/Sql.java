package dev.punctual.spring.internal.cluster.store;

import dev.punctual.spring.internal.config.InvalidSettingException;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;

/**
 * Statements on the application's database. Any thread may call: each runs on one of {@link ClusterThreads}.
 *
 * <p>A write commits by itself, so a replica that freezes holds no lock. A read is a short transaction, because drivers
 * and proxies that split reads from writes send a lone {@code select} to a copy that may lag.
 */
public final class Sql {

    static final int LIMIT_SECONDS = 10;

    /** PostgreSQL's state for a cancelled statement, and MariaDB's. */
    private static final Set<String> CANCELLED = Set.of("57014", "70100");

    private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

    private record Database(Dialect dialect, boolean embedded) {}

    private final DataSource application;
    private final Database database;
    private final DataSource bounded;
    private final Connections connections;

    /** Whether statements run on the caller's thread, in its transaction. */
    private final boolean joined;

    public Sql(DataSource application) {
        this.application = application;
        this.database = connecting(() -> BoundedDataSource.asWriter(() -> identify(application)));
        this.bounded = new BoundedDataSource(application, database.dialect(), LIMIT_SECONDS);
        this.connections = Connections.from(bounded);
        this.joined = false;
    }

    private Sql(Sql pooled, Connections connections, boolean joined) {
        this.joined = joined;
        this.application = pooled.application;
        this.database = pooled.database;
        this.bounded = pooled.bounded;
        this.connections = connections;
    }

    private static Database identify(DataSource application) throws SQLException {
        if (application.isWrapperFor(SingleConnectionDataSource.class)) {
            throw ClusterSetupErrors.because(
                    "the DataSource has a single connection, which it would share with the application's transactions",
                    "Use a pool, or name another DataSource bean in scheduling.cluster.data-source.");
        }
        try (Connection connection = application.getConnection()) {
            DatabaseMetaData database = connection.getMetaData();
            Dialect dialect = Dialect.of(database.getDatabaseProductName());
            return new Database(
                    dialect, dialect == Dialect.H2 && database.getURL().contains(":mem:"));
        }
    }

    private static <T> T connecting(BoundedDataSource.SqlSupplier<T> step) {
        return ClusterThreads.call(() -> {
            try {
                return step.get();
            } catch (SQLException failure) {
                throw ClusterSetupErrors.because(
                        "the database cannot be reached", failure, "Start the database, or correct spring.datasource.");
            } catch (InvalidSettingException refusal) {
                throw refusal;
            } catch (RuntimeException failure) {
                throw ClusterSetupErrors.because(
                        "the DataSource gives no connection to a thread that has no tenant or transaction",
                        failure,
                        "Check spring.datasource. If the DataSource routes, give it a default target, or name another bean in scheduling.cluster.data-source.");
            }
        });
    }

    /** Returns the same statements on a connection that the application cannot take. The caller is to close them. */
    public Sql reserveConnection() {
        return new Sql(this, connecting(() -> ReservedConnection.open(application, dialect())), false);
    }

    /** Returns the same statements in this thread's transaction, or null unless it has one open on this database. */
    public @Nullable Sql inCallersTransaction() {
        Connection connection = CallersTransaction.connectionTo(application);
        return connection == null ? null : new Sql(this, Connections.only(connection), true);
    }

    /** Closes a reserved connection until the next statement. */
    public void disconnect() {
        connections.disconnect();
    }

    public void close() {
        connections.close();
    }

    /** Returns the connections that db-scheduler must be given. */
    public DataSource dataSource() {
        return bounded;
    }

    /** Says whether the database is in memory, which is what "embedded" means to Boot. */
    public boolean isEmbedded() {
        return database.embedded();
    }

    public Dialect dialect() {
        return database.dialect();
    }

    /** Asks the database for the time, in nanoseconds since the epoch. */
    public long now() {
        BigDecimal seconds = query(dialect().clockQuery(), (result, index) -> result.getBigDecimal(1))
                .get(0);
        return seconds.movePointRight(9).longValue();
    }

    public <T> List<T> query(String query, RowMapper<T> mapper, Object... arguments) {
        return run(query, connection -> {
            if (!joined) {
                connection.setAutoCommit(false);
            }
            try {
                return rows(connection, query, mapper, arguments);
            } finally {
                if (!joined) {
                    endRead(connection);
                }
            }
        });
    }

    public int update(String update, Object... arguments) {
        return run(update, connection -> {
            try (PreparedStatement statement = connection.prepareStatement(update)) {
                return bind(statement, arguments).executeUpdate();
            }
        });
    }

    /** Runs a write that returns rows. */
    <T> List<T> updateReturning(String update, RowMapper<T> mapper, Object... arguments) {
        return run(update, connection -> rows(connection, update, mapper, arguments));
    }

    /** Runs a script from the class path. */
    void runScript(String path) {
        run(path, connection -> {
            new ResourceDatabasePopulator(new ClassPathResource(path, Sql.class.getClassLoader())).populate(connection);
            return path;
        });
    }

    /** Says whether a statement was cancelled at its limit. */
    static boolean isTimeout(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure) instanceof SQLException cause
                && (cause instanceof SQLTimeoutException || CANCELLED.contains(String.valueOf(cause.getSQLState())));
    }

    /** Returns why a statement failed, for a log line or a caller. */
    public static String reason(Exception failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return isTimeout(failure)
                ? "the statement timed out and was cancelled; look for an open transaction that locks the punctual_ tables ("
                        + cause + ")"
                : cause.toString();
    }

    private <T> T run(String statement, Connections.Work<T> work) {
        return joined ? runHere(statement, work) : ClusterThreads.call(() -> runHere(statement, work));
    }

    private <T> T runHere(String statement, Connections.Work<T> work) {
        try {
            return connections.use(work);
        } catch (SQLException failure) {
            if (isTimeout(failure)) {
                throw new QueryTimeoutException(reason(failure), failure);
            }
            DataAccessException known = TRANSLATOR.translate("Cluster scope", statement, failure);
            throw known != null ? known : new UncategorizedSQLException("Cluster scope", statement, failure);
        }
    }

    private <T> List<T> rows(Connection connection, String text, RowMapper<T> mapper, Object... arguments)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text);
                ResultSet result = bind(statement, arguments).executeQuery()) {
            return new RowMapperResultSetExtractor<>(mapper).extractData(result);
        }
    }

    private PreparedStatement bind(PreparedStatement statement, Object... arguments) throws SQLException {
        for (int index = 0; index < arguments.length; index++) {
            Object argument = arguments[index];
            statement.setObject(
                    index + 1, argument instanceof Instant time ? dialect().toColumn(time) : argument);
        }
        return statement;
    }

    /** Turning auto-commit on ends the transaction. A connection where that fails is not used again. */
    private static void endRead(Connection connection) {
        try {
            connection.setAutoCommit(true);
        } catch (SQLException broken) {
            JdbcUtils.closeConnection(connection);
        }
    }
}
