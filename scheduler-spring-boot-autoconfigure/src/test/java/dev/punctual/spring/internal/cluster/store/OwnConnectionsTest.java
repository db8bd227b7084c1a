package dev.punctual.spring.internal.cluster.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.ReflectionUtils;

class OwnConnectionsTest {

    @AutoClose
    private final HikariDataSource application = new HikariDataSource();

    private volatile CompletableFuture<Void> mayConnect = CompletableFuture.completedFuture(null);
    private volatile Consumer<String> beforeCall = method -> {};

    @BeforeEach
    void watchTheDriver() {
        application.setMaximumPoolSize(1);
        application.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID()) {
            @Override
            public Connection getConnection() throws SQLException {
                mayConnect.join();
                Connection real = super.getConnection();
                return (Connection) Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                            beforeCall.accept(method.getName());
                            return ReflectionUtils.invokeMethod(method, real, arguments);
                        });
            }
        });
    }

    @Test
    void hikariHasOneThreadWaitingAtATimeSoThatItLosesNoRequest() throws Exception {
        try (HikariDataSource copy =
                (HikariDataSource) HikariCopy.of(application).dataSource()) {
            Connection kept = copy.getConnection();
            mayConnect = new CompletableFuture<>();
            List<FutureTask<Connection>> requests = Stream.generate(() -> new FutureTask<>(copy::getConnection))
                    .limit(3)
                    .toList();
            List<Thread> threads = requests.stream().map(Thread::new).toList();
            threads.forEach(Thread::start);
            await().until(() -> threads.stream().noneMatch(thread -> thread.getState() == Thread.State.RUNNABLE)
                    && copy.getHikariPoolMXBean().getThreadsAwaitingConnection() > 0);
            int waitingInside = copy.getHikariPoolMXBean().getThreadsAwaitingConnection();
            mayConnect.complete(null);

            assertThat(waitingInside).isOne();
            for (FutureTask<Connection> request : requests) {
                assertThat(request.get().isValid(0)).isTrue();
            }
            kept.close();
        }
    }

    @Test
    void aDisconnectDoesNotCloseThePoolUnderAConnectionThatIsStillOut() throws Exception {
        OwnConnections connections = new Sql(application).connections();
        connections.getConnection().close();
        List<String> calls = new ArrayList<>();
        Thread test = Thread.currentThread();
        beforeCall = method -> {
            if (Thread.currentThread().equals(test)) {
                calls.add(method);
                if (calls.size() == 1) {
                    connections.disconnect();
                    calls.add("second disconnect is over");
                }
            }
        };

        connections.disconnect();

        assertThat(calls).startsWith("setNetworkTimeout", "second disconnect is over");
        await().until(() -> openSessions() == 1);
        connections.close();
    }

    /** Counts the one that asks too. */
    private Integer openSessions() {
        return new JdbcTemplate(application)
                .queryForObject("select count(*) from information_schema.sessions", Integer.class);
    }
}
