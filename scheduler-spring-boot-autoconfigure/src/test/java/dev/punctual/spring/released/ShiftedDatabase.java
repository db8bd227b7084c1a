package dev.punctual.spring.released;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.regex.Pattern;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** A database whose clock seems to show another date: each SQL function that reads the clock gets an interval added. */
public final class ShiftedDatabase extends AbstractDataSource {

    private static final Pattern CLOCK = Pattern.compile(
            "\\b(?:(?:now|sysdate|(?:clock|statement|utc)_timestamp)\\(\\d?\\)|current_timestamp(?:\\(\\d?\\))?)",
            Pattern.CASE_INSENSITIVE);

    private final String url;
    private final String shiftedClock;

    public ShiftedDatabase(String url, Duration shift) {
        this.url = url;
        this.shiftedClock = "($0 + interval '" + shift.toSeconds() + "' second)";
    }

    @Override
    public Connection getConnection() throws SQLException {
        return shifting(Connection.class, DriverManager.getConnection(url));
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        return getConnection();
    }

    private <T> T shifting(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    String name = method.getName();
                    if (name.equals("equals")) {
                        return proxy == arguments[0];
                    }
                    if (name.matches("(prepare|execute).*")
                            && arguments != null
                            && arguments[0] instanceof String sql) {
                        arguments[0] = CLOCK.matcher(sql).replaceAll(shiftedClock);
                    }
                    try {
                        Object result = method.invoke(target, arguments);
                        return name.equals("createStatement") ? shifting(Statement.class, (Statement) result) : result;
                    } catch (InvocationTargetException failure) {
                        throw failure.getCause();
                    }
                }));
    }
}
