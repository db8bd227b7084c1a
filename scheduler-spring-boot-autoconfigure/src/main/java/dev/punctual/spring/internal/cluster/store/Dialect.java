package dev.punctual.spring.internal.cluster.store;

import java.util.Locale;

/** What differs between the supported databases. db-scheduler's own detection guesses when it cannot connect. */
public enum Dialect {
    POSTGRESQL("select extract(epoch from clock_timestamp())"),
    MYSQL("select timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) * 0.000001"),
    H2("select extract(epoch from current_timestamp(6))");

    /** A replica that freezes or is cut off inside a transaction loses its locks after this long. */
    static final int IDLE_TRANSACTION_SECONDS = 20;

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

    /** Returns where the script of the tables is on the class path. */
    public String script() {
        return "dev/punctual/cluster/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }

    /** Returns the clause that ends a query after so many rows. H2 refuses {@code limit} in some of its modes. */
    public String limit(int rows) {
        return this == MYSQL ? " limit " + rows : " fetch first " + rows + " rows only";
    }

    public String range(long offset, int rows) {
        return this == MYSQL ? limit(rows) + " offset " + offset : " offset " + offset + " rows" + limit(rows);
    }

    /**
     * Returns a condition that is true, and limits how long the transaction that evaluates it may idle. A setting for
     * the session would reach other clients through PgBouncer.
     */
    public String limitingIdleTransaction() {
        return this == POSTGRESQL
                ? "(select set_config('idle_in_transaction_session_timeout', '" + IDLE_TRANSACTION_SECONDS
                        + "s', true)) is not null"
                : "1 = 1";
    }

    /** Returns a query for the seconds since the epoch, which no time zone can bend. */
    String clockQuery() {
        return clockQuery;
    }
}
