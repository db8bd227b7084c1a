package dev.punctual.spring.internal.cluster.store;

import dev.punctual.spring.internal.config.InvalidSettingException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.StringUtils;

/**
 * Statements on the application's database, over {@link OwnConnections}. Any thread may call.
 *
 * <p>A read is a short transaction, because drivers and proxies that split reads from writes send a lone {@code select}
 * to a copy that may lag.
 */
public final class Sql {

    /** PostgreSQL's state for a cancelled statement, and MariaDB's. */
    private static final Set<String> CANCELLED = Set.of("57014", "70100");

    private static final String CANCELLED_ON_MYSQL = "MySQLStatementCancelledException";

    private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

    /**
     * What was learnt on connecting.
     *
     * @param schema where a table that names none is made, quoted
     */
    private record Database(
            DataSource application, OwnConnections connections, Dialect dialect, boolean embedded, String schema) {}

    private interface Step<T> {
        T on(Connection connection) throws SQLException;
    }

    private final Database database;

    /** The connection of the transaction that the statements are part of, if there is one. */
    private final @Nullable Connection joined;

    /** Whether that is the application's. */
    private final boolean isCallers;

    public Sql(DataSource application) {
        this(ClusterThreads.call(() -> connect(application)), null, false);
    }

    private Sql(Database database, @Nullable Connection joined, boolean isCallers) {
        this.database = database;
        this.joined = joined;
        this.isCallers = isCallers;
    }

    private static Database connect(DataSource application) {
        try {
            if (application.isWrapperFor(SingleConnectionDataSource.class)) {
                throw ClusterSetupErrors.because(
                        "the DataSource has a single connection, which it would share with the application's transactions",
                        "Use a pool, or name another DataSource bean in scheduling.cluster.data-source.");
            }
            Dialect dialect;
            List<String> destination;
            String schema;
            try (Connection connection = OwnConnections.asWriter(application)) {
                dialect = Dialect.of(connection.getMetaData().getDatabaseProductName());
                destination = OwnConnections.destinationOf(connection);
                schema = dialect == Dialect.MYSQL
                        ? "`" + connection.getCatalog().replace("`", "``") + "`"
                        : '"' + String.valueOf(connection.getSchema()).replace("\"", "\"\"") + '"';
            }
            boolean embedded = dialect == Dialect.H2 && destination.get(0).contains(":mem:");
            return new Database(
                    application, new OwnConnections(application, dialect, destination), dialect, embedded, schema);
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
    }

    /** Returns the same statements in this thread's transaction, or null unless it has one that writes to this database. */
    public @Nullable Sql inCallersTransaction() {
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                || !(TransactionSynchronizationManager.getResource(transactional())
                        instanceof ConnectionHolder holder)) {
            return null;
        }
        try {
            // Spring binds a connection to a transaction of another database too, and leaves it on auto-commit.
            return holder.getConnection().getAutoCommit() ? null : new Sql(database, holder.getConnection(), true);
        } catch (SQLException broken) {
            throw new CannotGetJdbcConnectionException("The transaction's connection is broken", broken);
        }
    }

    /** Takes the steps as one transaction of our own, which is rolled back unless they return true. */
    public boolean inTransaction(Predicate<Sql> steps) {
        return run("a transaction", connection -> {
            connection.setAutoCommit(false);
            boolean commits = false;
            try {
                Sql within = new Sql(database, connection, false);
                if (dialect() == Dialect.POSTGRESQL) {
                    within.query("select " + dialect().limitingIdleTransaction(), (result, index) -> index);
                }
                if (steps.test(within)) {
                    connection.commit();
                    commits = true;
                }
                return commits;
            } finally {
                endTransaction(connection, !commits);
            }
        });
    }

    public OwnConnections connections() {
        return database.connections();
    }

    /** Says whether the database is in memory, which is what "embedded" means to Boot. */
    public boolean isEmbedded() {
        return database.embedded();
    }

    public Dialect dialect() {
        return database.dialect();
    }

    /** Names a table in full, so that a tenant's schema on the application's connection does not decide which it is. */
    public String inFull(String table) {
        if (table.contains(".")) {
            return table;
        }
        List<String> onSearchPath = dialect() != Dialect.POSTGRESQL
                ? List.of()
                : query(
                        "select relnamespace::regnamespace::text from pg_class where oid = to_regclass(?)",
                        (result, index) -> result.getString(1),
                        table);
        return (onSearchPath.isEmpty() ? database.schema() : onSearchPath.get(0)) + "." + table;
    }

    /** Says whether a table that is named without a schema is there. */
    public boolean hasTable(String table) {
        String query = dialect() == Dialect.POSTGRESQL
                ? "select 1 from pg_class where oid = to_regclass(?)"
                : "select 1 from INFORMATION_SCHEMA.TABLES where lower(TABLE_NAME) = ? and TABLE_SCHEMA = "
                        + (dialect() == Dialect.MYSQL ? "database()" : "current_schema");
        return !query(query, (result, index) -> index, table).isEmpty();
    }

    /** Asks the database for the time, in nanoseconds since the epoch. */
    public long now() {
        BigDecimal seconds = query(dialect().clockQuery(), (result, index) -> result.getBigDecimal(1))
                .get(0);
        return seconds.movePointRight(9).longValue();
    }

    public <T> List<T> query(String query, RowMapper<T> mapper, @Nullable Object... arguments) {
        List<T> rows = new ArrayList<>();
        forEach(query, result -> rows.add(Objects.requireNonNull(mapper.mapRow(result, rows.size()))), arguments);
        return rows;
    }

    /** Is {@link #query} for a result that may be too large to keep. */
    public void forEach(String query, RowCallbackHandler handler, @Nullable Object... arguments) {
        run(query, connection -> {
            if (joined == null) {
                connection.setAutoCommit(false);
            }
            try (PreparedStatement statement = prepare(connection, query)) {
                statement.setFetchSize(10_000);
                try (ResultSet result = bind(statement, arguments).executeQuery()) {
                    while (result.next()) {
                        handler.processRow(result);
                    }
                }
                return query;
            } finally {
                if (joined == null) {
                    endTransaction(connection, false);
                }
            }
        });
    }

    public int update(String update, @Nullable Object... arguments) {
        return run(update, connection -> {
            try (PreparedStatement statement = prepare(connection, update)) {
                return bind(statement, arguments).executeUpdate();
            }
        });
    }

    /** Makes an update for each list of arguments in one round trip, and says whether each is known to have found a row. */
    public boolean updateEach(String update, List<@Nullable Object[]> arguments) {
        if (arguments.size() <= 1) {
            return arguments.isEmpty() || update(update, arguments.get(0)) > 0;
        }
        return run(update, connection -> {
            try (PreparedStatement statement = prepare(connection, update)) {
                for (@Nullable Object[] each : arguments) {
                    bind(statement, each).addBatch();
                }
                return Arrays.stream(statement.executeBatch()).allMatch(count -> count > 0);
            }
        });
    }

    /** Inserts rows, many to a statement. The text ends with its list of columns. */
    public void insertAll(String insert, List<@Nullable Object[]> rows) {
        insertAll(insert, rows, "");
    }

    /** Is {@link #insertAll}, but leaves out the rows whose keys are there. Only PostgreSQL would end a transaction for one. */
    public void insertAbsent(String insert, List<@Nullable Object[]> rows) {
        try {
            insertAll(insert, rows, dialect() == Dialect.POSTGRESQL ? " on conflict do nothing" : "");
        } catch (DuplicateKeyException present) {
            if (rows.size() > 1) {
                rows.forEach(row -> insertAbsent(insert, Collections.singletonList(row)));
            }
        }
    }

    private void insertAll(String insert, List<@Nullable Object[]> rows, String suffix) {
        for (List<@Nullable Object[]> some : inBatches(rows)) {
            String values = String.join(", ", Collections.nCopies(some.size(), placeholders(some.get(0).length)));
            update(
                    insert + " values " + values + suffix,
                    some.stream().flatMap(Arrays::stream).toArray());
        }
    }

    /** Returns a list of so many parameters, in brackets. */
    public static String placeholders(int count) {
        return "(?" + ", ?".repeat(count - 1) + ")";
    }

    /** Cuts a list into parts that one statement can take. */
    public static <T> List<List<T>> inBatches(List<T> all) {
        int size = 500;
        return IntStream.range(0, (all.size() + size - 1) / size)
                .mapToObj(batch -> all.subList(batch * size, Math.min(all.size(), (batch + 1) * size)))
                .toList();
    }

    void runScript(String script) {
        run("the script of the tables", connection -> {
            ScriptUtils.executeSqlScript(connection, new ByteArrayResource(script.getBytes(StandardCharsets.UTF_8)));
            return script;
        });
    }

    /** Returns why a statement failed, for a log line or a caller. */
    public static String reason(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return isTimeout(failure)
                ? "the statement timed out and was cancelled; look for an open transaction that locks Punctual's tables ("
                        + cause + ")"
                : cause.toString();
    }

    private static boolean isTimeout(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure) instanceof SQLException cause
                && (cause instanceof SQLTimeoutException
                        || cause.getClass().getSimpleName().equals(CANCELLED_ON_MYSQL)
                        || CANCELLED.contains(String.valueOf(cause.getSQLState())));
    }

    private DataSource transactional() {
        return database.application() instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource())
                : database.application();
    }

    private PreparedStatement prepare(Connection connection, String text) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(text);
        if (isCallers) {
            DataSourceUtils.applyTransactionTimeout(statement, transactional());
        }
        return statement;
    }

    /** An interrupt that the thread brought along is kept from the driver, so that a write's outcome is known. */
    private <T> T run(String statement, Step<T> work) {
        boolean interrupted = Thread.interrupted();
        try {
            return joined != null ? work.on(joined) : onOwnConnection(work);
        } catch (SQLException failure) {
            if (isTimeout(failure)) {
                throw new QueryTimeoutException(reason(failure), failure);
            }
            String shown = StringUtils.truncate(statement, 300);
            DataAccessException known = TRANSLATOR.translate("Cluster scope", shown, failure);
            throw known != null ? known : new UncategorizedSQLException("Cluster scope", shown, failure);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private <T> T onOwnConnection(Step<T> work) throws SQLException {
        try (Connection connection = connections().getConnection()) {
            return work.on(connection);
        }
    }

    private static PreparedStatement bind(PreparedStatement statement, @Nullable Object... arguments)
            throws SQLException {
        for (int index = 0; index < arguments.length; index++) {
            statement.setObject(index + 1, arguments[index]);
        }
        return statement;
    }

    /** Turning auto-commit on commits a read. A connection where that fails is not used again. */
    private static void endTransaction(Connection connection, boolean rollsBack) throws SQLException {
        try {
            if (rollsBack) {
                connection.rollback();
            }
            connection.setAutoCommit(true);
        } catch (SQLException broken) {
            connection.abort(Runnable::run);
        }
    }
}
