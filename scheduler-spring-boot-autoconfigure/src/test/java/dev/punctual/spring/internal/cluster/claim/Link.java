package dev.punctual.spring.internal.cluster.claim;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** One replica's way to the database, which a test can break. */
final class Link extends DelegatingDataSource {

    private final AtomicInteger uses = new AtomicInteger();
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

    /** Has each request wait, as a connection pool's does. */
    void hang() {
        open = new CompletableFuture<>();
    }

    void slowDown(Duration each) {
        delay = each;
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
                    }
                    return AopUtils.invokeJoinpointUsingReflection(connection, method, arguments);
                });
    }

    private void pass() throws SQLException {
        open.join();
        if (cut) {
            throw new SQLException("Connection refused", "08001");
        }
    }
}
