package dev.punctual.spring.internal.cluster.claim;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** One replica's way to the database, which a test can break. */
final class Link extends DelegatingDataSource {

    private final AtomicInteger uses = new AtomicInteger();
    private final AtomicReference<String> lostReply = new AtomicReference<>();
    private volatile boolean cut;
    private volatile CompletableFuture<Void> open = CompletableFuture.completedFuture(null);
    private volatile Duration delay = Duration.ZERO;

    Link(DataSource database) {
        super(database);
    }

    /** Has each request fail at once. */
    void cut() {
        cut = true;
    }

    boolean isCut() {
        return cut;
    }

    /** Has each request wait, as a connection pool's does. */
    void hang() {
        open = new CompletableFuture<>();
    }

    void slowDown(Duration each) {
        delay = each;
    }

    /** Has the next update that contains the text take effect, and then fail. */
    void loseReplyTo(String text) {
        lostReply.set(text);
    }

    boolean hasLostReply() {
        return lostReply.get() == null;
    }

    void mend() {
        cut = false;
        delay = Duration.ZERO;
        open.complete(null);
    }

    int uses() {
        return uses.get();
    }

    @Override
    public Connection getConnection() throws SQLException {
        uses.incrementAndGet();
        if (!delay.isZero()) {
            new CompletableFuture<>()
                    .completeOnTimeout(null, delay.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
        pass();
        Connection connection = super.getConnection();
        return (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")) {
                        pass();
                        String lost = lostReply.get();
                        if (lost != null
                                && arguments[0].toString().contains(lost)
                                && lostReply.compareAndSet(lost, null)) {
                            return losingItsReply(connection.prepareStatement(arguments[0].toString()));
                        }
                    }
                    return AopUtils.invokeJoinpointUsingReflection(connection, method, arguments);
                });
    }

    private PreparedStatement losingItsReply(PreparedStatement statement) {
        return (PreparedStatement) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {PreparedStatement.class}, (proxy, method, arguments) -> {
                    Object result = AopUtils.invokeJoinpointUsingReflection(statement, method, arguments);
                    if (method.getName().startsWith("execute")) {
                        throw new SQLException("Connection reset", "08006");
                    }
                    return result;
                });
    }

    private void pass() throws SQLException {
        open.join();
        if (cut) {
            throw new SQLException("Connection refused", "08001");
        }
    }
}
