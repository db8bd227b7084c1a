package dev.punctual.spring.internal.cluster.store;

import com.github.kagkarlsson.scheduler.jdbc.JdbcCustomization;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementSetter;
import org.springframework.jdbc.core.RowMapper;

/** Statements on the application's database, with instants bound the way db-scheduler binds them. */
public final class Sql {

    private final DataSource dataSource;
    private final JdbcTemplate jdbc;
    private final Dialect dialect;
    private final JdbcCustomization types;
    private final boolean embedded;

    public Sql(DataSource applications) {
        this.dataSource = new BoundedDataSource(applications);
        this.jdbc = new JdbcTemplate(dataSource);
        try (Connection connection = dataSource.getConnection()) {
            DatabaseMetaData database = connection.getMetaData();
            this.dialect = Dialect.of(database.getDatabaseProductName());
            this.types = dialect.customization();
            this.embedded = dialect == Dialect.H2 && database.getURL().contains(":mem:");
        } catch (SQLException failure) {
            throw ClusterSetupErrors.because(
                    "the database cannot be reached", failure, "Start the database, or correct spring.datasource.");
        }
    }

    public DataSource dataSource() {
        return dataSource;
    }

    /** Says whether the database is in memory, which is what "embedded" means to Boot. */
    public boolean isEmbedded() {
        return embedded;
    }

    public Dialect dialect() {
        return dialect;
    }

    public JdbcCustomization types() {
        return types;
    }

    /** Asks the database for the time, in nanoseconds since the epoch. */
    public long now() {
        BigDecimal seconds =
                jdbc.queryForList(dialect.clockQuery(), BigDecimal.class).get(0);
        return seconds.movePointRight(9).longValue();
    }

    public <T> List<T> query(String query, RowMapper<T> mapper, Object... arguments) {
        return jdbc.query(query, binding(arguments), mapper);
    }

    public int update(String statement, Object... arguments) {
        return jdbc.update(statement, binding(arguments));
    }

    private PreparedStatementSetter binding(Object... arguments) {
        return statement -> {
            for (int index = 0; index < arguments.length; index++) {
                if (arguments[index] instanceof Instant instant) {
                    types.setInstant(statement, index + 1, instant);
                } else {
                    statement.setObject(index + 1, arguments[index]);
                }
            }
        };
    }
}
