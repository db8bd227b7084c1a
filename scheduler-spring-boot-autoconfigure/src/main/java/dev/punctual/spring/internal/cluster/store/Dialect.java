package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Locale;

/** What differs between the supported databases. db-scheduler's own detection guesses when it cannot connect. */
public enum Dialect {
    POSTGRESQL("select extract(epoch from clock_timestamp())"),
    MYSQL("select timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) * 0.000001"),
    H2("select extract(epoch from current_timestamp(6))");

    private final String clockQuery;

    Dialect(String clockQuery) {
        this.clockQuery = clockQuery;
    }

    public static Dialect of(String product) {
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default ->
                throw ClusterSetupErrors.because(
                        "the DataSource leads to " + product + ", which is not supported",
                        "Use PostgreSQL, MySQL, MariaDB or H2; scheduling.cluster.data-source names another DataSource bean."
                                + " In tests, set scheduling.tasks.<name>.scope=node for each cluster task, or"
                                + " scheduling.defaults.scope=node if the scope is set there.");
        };
    }

    /** Returns where the schema is on the class path. */
    public String schema() {
        return script("schema");
    }

    /** Returns where this database's script of the given name is on the class path. */
    public String script(String name) {
        return "dev/punctual/cluster/" + name + "-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }

    /** Returns the clause that ends a query after so many rows. H2 refuses {@code limit} in some of its modes. */
    public String limit(int rows) {
        return this == MYSQL ? " limit " + rows : " fetch first " + rows + " rows only";
    }

    /** Returns a query for the seconds since the epoch, which no time zone can bend. */
    String clockQuery() {
        return clockQuery;
    }

    /** H2 would keep a statement's timeout for the whole session, and has a limit of its own on waiting for a lock. */
    boolean limitsEachStatement() {
        return this != H2;
    }

    /** MySQL's columns have no zone, and hold UTC. */
    Object toColumn(Instant time) {
        return this == MYSQL ? LocalDateTime.ofInstant(time, ZoneOffset.UTC) : time.atOffset(ZoneOffset.UTC);
    }

    /** Returns the time in a column, in nanoseconds since the epoch, or {@link Nanos#NEVER} for null. */
    public long time(ResultSet result, String column) throws SQLException {
        if (this == MYSQL) {
            LocalDateTime time = result.getObject(column, LocalDateTime.class);
            return time == null ? Nanos.NEVER : Nanos.sinceEpoch(time.toInstant(ZoneOffset.UTC));
        }
        OffsetDateTime time = result.getObject(column, OffsetDateTime.class);
        return time == null ? Nanos.NEVER : Nanos.sinceEpoch(time.toInstant());
    }
}
