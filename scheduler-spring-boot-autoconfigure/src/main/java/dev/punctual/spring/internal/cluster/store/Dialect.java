package dev.punctual.spring.internal.cluster.store;

import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.MySQLJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.PostgreSqlJdbcCustomization;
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
                        "Use a DataSource for PostgreSQL, MySQL, MariaDB or H2.");
        };
    }

    /** Returns a query for the seconds since the epoch, which no time zone can bend. */
    public String clockQuery() {
        return clockQuery;
    }

    /** Returns where the schema is on the class path. */
    public String schema() {
        return "dev/punctual/cluster/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }

    public JdbcCustomization customization() {
        return switch (this) {
            case POSTGRESQL -> new PostgreSqlJdbcCustomization(false, false);
            case MYSQL -> new MySQLJdbcCustomization(true);
            case H2 -> new DefaultJdbcCustomization(false);
        };
    }
}
