package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.Replicas.control;
import static dev.punctual.spring.internal.cluster.claim.Replicas.h2;
import static dev.punctual.spring.internal.cluster.claim.Replicas.opaque;
import static dev.punctual.spring.internal.cluster.claim.Replicas.together;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.Logged;
import dev.punctual.spring.released.ShiftedDatabase;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Cluster scope inside an ordinary database application, with its transactions, wrappers and busy pool. */
class ApplicationDataSourceTest {

    private static final String HOURLY = "scheduling.tasks.job.fixed-rate=1h";
    private static final String OFTEN = "scheduling.tasks.job.fixed-rate=50ms";

    private final AtomicInteger runs = new AtomicInteger();

    @AutoClose
    private final Replicas replicas = new Replicas();

    @AutoClose
    private final Logged log = Logged.fromNow();

    @Test
    void theCallersTransactionIsLeftAlone() {
        assertTransactionIsLeftAlone(h2(""));
    }

    @Tag("databases")
    @ParameterizedTest
    @EnumSource
    void theCallersTransactionIsLeftAloneOnEachServer(Server server) {
        assertTransactionIsLeftAlone(server.newSchema());
    }

    private void assertTransactionIsLeftAlone(String url) {
        DataSource pool = replicas.pool(url, 3);
        DataSource wrapped = opaque(new TransactionAwareDataSourceProxy(pool));
        Node node = replicas.start(wrapped, runs::incrementAndGet);
        JdbcTemplate jdbc = new JdbcTemplate(wrapped);
        jdbc.execute("create table invoices (id int)");

        new TransactionTemplate(new DataSourceTransactionManager(pool)).executeWithoutResult(transaction -> {
            jdbc.update("insert into invoices values (1)");
            control(node).run("job");
            node.named("mail").schedule(runs::incrementAndGet, Instant.now());
            until(() -> runs.get() == 2);
            transaction.setRollbackOnly();
        });

        assertThat(jdbc.queryForList("select * from invoices")).isEmpty();
    }

    @Test
    void steeringGoesToTheClustersDatabaseWhateverTheCallersTenant() {
        ThreadLocal<String> tenant = new InheritableThreadLocal<>();
        DataSource tenants = new DriverManagerDataSource(h2(""));
        tenant.set("acme");
        Node node = replicas.start(
                routing(tenant::get, Map.of("acme", tenants), replicas.pool(h2(""), 3)), runs::incrementAndGet);

        control(node).run("job");

        until(() -> runs.get() == 1);
        assertThat(new JdbcTemplate(tenants).queryForList("show tables")).isEmpty();
    }

    @Test
    void aRouterWithNoDefaultIsRefusedWithTheSettingThatHelps() {
        DataSource router = routing(() -> null, Map.of("acme", new DriverManagerDataSource(h2(""))), null);

        assertThatThrownBy(() -> replicas.start(router, () -> {}))
                .hasMessageContaining("scheduling.cluster.data-source");
    }

    @Test
    void aRouterThatSendsAllButTransactionsToACopyIsTakenToTheWriter() {
        DataSource copy = new DriverManagerDataSource(h2(""));
        DataSource router = routing(
                TransactionSynchronizationManager::isActualTransactionActive,
                Map.of(true, replicas.pool(h2(""), 3)),
                copy);

        replicas.start(new LazyConnectionDataSourceProxy(router), runs::incrementAndGet, OFTEN);

        until(() -> runs.get() > 3);
        assertThat(new JdbcTemplate(copy).queryForList("show tables")).isEmpty();
    }

    @Test
    void aDriverThatSendsLoneSelectsToACopyGetsNoneOfOurs() throws SQLException {
        DataSource writer = replicas.pool(h2(""), 4);
        try (Connection copy = new DriverManagerDataSource(h2("")).getConnection()) {
            DataSource splitting = new DelegatingDataSource(writer) {
                @Override
                public Connection getConnection() throws SQLException {
                    Connection real = super.getConnection();
                    return (Connection) Proxy.newProxyInstance(
                            getClass().getClassLoader(),
                            new Class<?>[] {Connection.class},
                            (proxy, method, arguments) -> {
                                boolean loneSelect = method.getName().equals("prepareStatement")
                                        && arguments[0].toString().contains("select")
                                        && real.getAutoCommit();
                                return AopUtils.invokeJoinpointUsingReflection(
                                        loneSelect ? copy : real, method, arguments);
                            });
                }
            };
            Node node = replicas.start(splitting, runs::incrementAndGet, OFTEN);

            until(() -> control(node).status("job").fires().started() > 3);
            assertThat(log.text()).doesNotContain("Could not");
        }
    }

    @Test
    void aConnectionThatTheApplicationSharesIsRefused() {
        SingleConnectionDataSource single = new SingleConnectionDataSource(h2(""), true);

        assertThatThrownBy(() -> replicas.start(single, () -> {})).hasMessageContaining("has a single connection");
    }

    @Test
    void aJobThatHoldsEveryPooledConnectionKeepsItsClaim() {
        together(Stream.of(() -> assertKeepsItsClaim(h2(""), false), () -> assertKeepsItsClaim(h2(""), true)));
    }

    @Tag("databases")
    @Test
    void aJobThatHoldsEveryPooledConnectionKeepsItsClaimOnEachServer() {
        together(Stream.of(Server.values()).map(server -> () -> assertKeepsItsClaim(server.newSchema(), false)));
    }

    /** A pool that cannot be copied gives up one of its three connections. */
    private void assertKeepsItsClaim(String url, boolean hidden) {
        HikariDataSource pool = replicas.pool(url, 3);
        Hold hold = new Hold();
        Node busy = replicas.start(hidden ? opaque(pool) : pool, () -> holding(pool, hidden ? 2 : 3, hold), HOURLY);
        hold.awaitEntry();
        long began = System.nanoTime();
        Node idle = replicas.start(replicas.pool(url, 3), runs::incrementAndGet, HOURLY);

        until(() -> System.nanoTime() - began > TestCluster.QUICK.heartbeatLimit() + 3 * TestCluster.QUICK.heartbeat());
        hold.release();

        eventually(() -> assertThat(control(idle).status("job").recentRuns())
                .singleElement()
                .satisfies(run -> {
                    assertThat(run.outcome()).isEqualTo(TaskStatus.Outcome.SUCCESS);
                    assertThat(run.replica()).isEqualTo(busy.replica());
                }));
        assertThat(runs).hasValue(0);
    }

    @Test
    void aWrapperThatChoosesTheSchemaIsNotBypassedForRenewals() {
        DataSource pool = replicas.pool(h2(";INIT=create schema if not exists billing"), 3);
        Node node = replicas.start(
                new DelegatingDataSource(pool) {
                    @Override
                    public Connection getConnection() throws SQLException {
                        Connection connection = super.getConnection();
                        connection.setSchema("BILLING");
                        return connection;
                    }
                },
                () -> {});

        until(() -> new JdbcTemplate(pool)
                .queryForList("select replica from billing.punctual_members", String.class)
                .contains(node.replica()));
    }

    @Tag("databases")
    @Test
    void aStatementOnALockedRowIsCancelledAndLeavesNoConnectionWaiting() {
        together(Stream.of(Server.values()).map(server -> () -> assertCancelled(server)));
    }

    private void assertCancelled(Server server) {
        String url = server.newSchema();
        Node node = replicas.start(replicas.pool(url, 3), () -> {});
        DataSource operator = new DriverManagerDataSource(url);
        String waiting = server == Server.POSTGRESQL
                ? "select query from pg_stat_activity where application_name = current_schema() and wait_event_type = 'Lock'"
                : "select info from information_schema.processlist where db = database() and info like '%update %punctual_%' and id <> connection_id()";

        new TransactionTemplate(new DataSourceTransactionManager(operator)).executeWithoutResult(transaction -> {
            new JdbcTemplate(operator).queryForList("select task_instance from punctual_schedules for update");

            assertThatThrownBy(() -> control(node).pause("job")).hasMessageContaining("timed out and was cancelled");
            eventually(() -> assertThat(new JdbcTemplate(new DriverManagerDataSource(url)).queryForList(waiting))
                    .isEmpty());
        });

        assertThat(control(node).status("job").state()).isEqualTo(TaskStatus.State.SCHEDULED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "STRICT",
                "LEGACY",
                "DB2",
                "Derby",
                "HSQLDB",
                "MSSQLServer",
                "MariaDB",
                "MySQL;DATABASE_TO_LOWER=TRUE",
                "Oracle",
                "PostgreSQL",
                "REGULAR;DATABASE_TO_UPPER=FALSE"
            })
    void h2WorksInEveryMode(String mode) {
        HikariDataSource pool = replicas.pool(h2(";MODE=" + mode), 3);
        Node node = replicas.start(pool, runs::incrementAndGet, OFTEN);

        until(() -> runs.get() > 1
                && !new JdbcTemplate(pool)
                        .queryForList("select * from punctual_members")
                        .isEmpty());
        control(node).pause("job");
        assertThat(log.text()).doesNotContain("Could not", "wait for the database");
    }

    @Tag("databases")
    @Test
    void pgBouncerInTransactionModeWorksWithTheDocumentedSetting(@TempDir Path folder) throws Exception {
        URI server = URI.create(Server.POSTGRESQL.url().substring("jdbc:".length()));
        String schema = Server.POSTGRESQL.newSchema().replaceAll(".*=", "");
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        String user = System.getProperty("user.name").equals("root") ? "user = nobody" : "";
        Path settings = Files.writeString(folder.resolve("pgbouncer.ini"), """
                [databases]
                shop = host=127.0.0.1 port=%d dbname=postgres user=punctual
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                default_pool_size = 2
                ignore_startup_parameters = extra_float_digits
                %s
                """.formatted(server.getPort(), port, user));
        Process bouncer = new ProcessBuilder("/usr/sbin/pgbouncer", settings.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try (Replicas behind = new Replicas()) {
            until(() -> Files.readString(folder.resolve("log")).contains("process up"));
            String url = "jdbc:postgresql://127.0.0.1:" + port + "/shop?user=punctual&prepareThreshold=0";
            String prefix = "scheduling.cluster.table-prefix=" + schema + ".punctual_";
            behind.start(behind.pool(url, 3), runs::incrementAndGet, OFTEN, prefix);
            Node other = behind.start(behind.pool(url, 3), runs::incrementAndGet, OFTEN, prefix);

            until(() -> runs.get() > 20);
            control(other).pause("job");

            assertThat(log.text()).doesNotContain("Could not", "wait for the database");
        } finally {
            bouncer.destroyForcibly();
        }
    }

    @Tag("databases")
    @Test
    void aFireInTheHourThatTheJvmsZoneSkipsRunsOnTime() throws Exception {
        TimeZone before = TimeZone.getDefault();
        Instant due = Instant.parse("2027-03-28T02:30:00Z");
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
        try (Replicas inBerlin = new Replicas()) {
            String url = Server.MARIADB.newSchema();
            String[] nightly = {"scheduling.tasks.job.cron=0 30 2 * * *", "scheduling.tasks.job.zone=UTC"};
            inBerlin.start(
                            new ShiftedDatabase(url, Duration.between(Instant.now(), due.minusSeconds(600))),
                            () -> {},
                            nightly)
                    .close();

            Node node =
                    inBerlin.start(new ShiftedDatabase(url, Duration.between(Instant.now(), due)), () -> {}, nightly);

            eventually(() -> assertThat(node.status().recentRuns())
                    .extracting(TaskSnapshot.Run::due)
                    .containsExactly(due));
        } finally {
            TimeZone.setDefault(before);
        }
    }

    @Test
    void anotherMakeIsRefusedWithTheSettingForTests() {
        DataSource hsqldb = new DriverManagerDataSource("jdbc:hsqldb:mem:shop");

        assertThatThrownBy(() -> replicas.start(hsqldb, () -> {}))
                .hasMessageContainingAll("leads to HSQL", "scheduling.tasks.<name>.scope=node");
    }

    @Test
    void aStoppedContextHoldsNoConnectionAndStartsAgainUnderANewName() {
        String url = h2("");
        HikariDataSource pool = replicas.pool(url, 2);
        pool.setMinimumIdle(0);
        Node node = replicas.start(pool, runs::incrementAndGet);
        String before = node.replica();

        node.context().stop();
        eventually(() -> {
            pool.getHikariPoolMXBean().softEvictConnections();
            assertThat(new JdbcTemplate(new DriverManagerDataSource(url))
                            .queryForList("select * from information_schema.sessions where session_id <> session_id()"))
                    .isEmpty();
        });
        node.context().start();
        control(node).run("job");

        eventually(() -> assertThat(control(node).status("job").recentRuns())
                .extracting(TaskStatus.Run::replica)
                .containsExactly(node.replica()));
        assertThat(node.replica()).isNotEqualTo(before);
    }

    private static void holding(DataSource pool, int connections, Runnable body) {
        try (Connection connection = pool.getConnection()) {
            assertThat(connection.isClosed()).isFalse();
            if (connections == 1) {
                body.run();
            } else {
                holding(pool, connections - 1, body);
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private static DataSource routing(Supplier<Object> key, Map<Object, Object> targets, DataSource fallback) {
        AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return key.get();
            }
        };
        router.setTargetDataSources(targets);
        router.setDefaultTargetDataSource(fallback);
        router.initialize();
        return router;
    }
}
