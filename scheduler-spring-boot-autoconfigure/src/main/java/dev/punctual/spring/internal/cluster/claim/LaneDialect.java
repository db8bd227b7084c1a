package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.Dialect;
import java.nio.charset.StandardCharsets;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells db-scheduler how our table holds times and text, and which rows a lane can take just now. Without that it would
 * claim those of other clusters, and more than there are threads for.
 */
final class LaneDialect extends DefaultJdbcCustomization {

    /** What a poll may claim. */
    record Wanted(String condition, int limit) {}

    /** A row's text goes through db-scheduler as it is. */
    static final Serializer TEXT = new Serializer() {
        @Override
        public byte[] serialize(Object data) {
            return data.toString().getBytes(StandardCharsets.ISO_8859_1);
        }

        @Override
        public <T> T deserialize(Class<T> type, byte[] data) {
            return type.cast(new String(data, StandardCharsets.ISO_8859_1));
        }
    };

    private final Dialect dialect;
    private final Supplier<Wanted> poll;

    LaneDialect(Dialect dialect, Supplier<Wanted> poll) {
        super(false);
        this.dialect = dialect;
        this.poll = poll;
    }

    @Override
    public String getName() {
        return "Punctual on " + dialect;
    }

    @Override
    public void setInstant(PreparedStatement statement, int index, @Nullable Instant value) throws SQLException {
        statement.setObject(index, value == null ? null : Nanos.sinceEpoch(value), Types.BIGINT);
    }

    @Override
    public @Nullable Instant getInstant(ResultSet result, String column) throws SQLException {
        long time = result.getLong(column);
        return result.wasNull() ? null : Nanos.toInstant(time);
    }

    @Override
    public void setTaskData(PreparedStatement statement, int index, byte[] value) throws SQLException {
        statement.setString(index, TEXT.deserialize(String.class, value));
    }

    @Override
    public byte[] getTaskData(ResultSet result, String column) throws SQLException {
        return TEXT.serialize(result.getString(column));
    }

    @Override
    public boolean supportsGenericLockAndFetch() {
        return true;
    }

    @Override
    public String createGenericSelectForUpdateQuery(
            String table, int limit, String requiredCondition, boolean byPriority) {
        Wanted wanted = poll.get();
        return "select * from " + table + " where picked = ? and execution_time <= ? " + requiredCondition + " and "
                + wanted.condition() + " and " + dialect.limitingIdleTransaction() + " order by execution_time"
                + dialect.limit(Math.max(1, Math.min(limit, wanted.limit()))) + " for update skip locked";
    }
}
