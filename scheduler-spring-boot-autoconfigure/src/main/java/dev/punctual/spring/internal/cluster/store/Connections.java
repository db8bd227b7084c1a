package dev.punctual.spring.internal.cluster.store;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Where statements get their connection. */
interface Connections {

    <T> T use(Work<T> work) throws SQLException;

    /** Closes what is open. The next use connects again. */
    default void disconnect() {}

    /** Lets go of everything, for good. */
    default void close() {}

    /** Takes a connection for each statement. */
    static Connections from(DataSource source) {
        return new Connections() {
            @Override
            public <T> T use(Work<T> work) throws SQLException {
                try (Connection connection = source.getConnection()) {
                    return work.on(connection);
                }
            }
        };
    }

    /** Uses a connection that someone else will close. */
    static Connections only(Connection connection) {
        return new Connections() {
            @Override
            public <T> T use(Work<T> work) throws SQLException {
                return work.on(connection);
            }
        };
    }

    interface Work<T> {
        T on(Connection connection) throws SQLException;
    }
}
