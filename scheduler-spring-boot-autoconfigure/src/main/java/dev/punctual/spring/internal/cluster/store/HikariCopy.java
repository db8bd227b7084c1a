package dev.punctual.spring.internal.cluster.store;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceUnwrapper;

/**
 * A small pool with all the settings of the application's. Boot's {@code DataSourceBuilder.derivedFrom}
 * would drop its TLS properties, its schema and its init SQL.
 */
final class HikariCopy extends HikariDataSource {

    private final HikariDataSource original;

    private HikariCopy(HikariDataSource original) {
        this.original = original;
        original.copyStateTo(this);
        setPoolName("punctual-cluster");
        setMaximumPoolSize(OwnConnections.MOST + 1);
        setMinimumIdle(0);
        setConnectionTimeout(Math.min(getConnectionTimeout(), 5000));
        setLeakDetectionThreshold(0);
        setRegisterMbeans(false);
        // The application's pool meters are not to count these connections. Hikari takes only one of the two.
        if (getMetricRegistry() != null) {
            setMetricRegistry(null);
        } else {
            setMetricsTrackerFactory(null);
        }
    }

    /** Returns null unless there is a Hikari pool inside the data source. */
    static OwnConnections.@Nullable Supply of(DataSource application) {
        HikariDataSource pool =
                DataSourceUnwrapper.unwrap(application, HikariConfigMXBean.class, HikariDataSource.class);
        if (pool == null) {
            return null;
        }
        HikariCopy copy = new HikariCopy(pool);
        return new OwnConnections.Supply(copy, true, copy::close);
    }

    /**
     * Asks for one connection at a time. Of several threads that ask at once, Hikari may leave one to wait for a connection
     * that comes back, and ours are kept.
     */
    @Override
    public synchronized Connection getConnection() throws SQLException {
        return super.getConnection();
    }

    /** Follows a password that is rotated, or a token that a subclass makes. */
    @Override
    public Credentials getCredentials() {
        return original.getCredentials();
    }
}
