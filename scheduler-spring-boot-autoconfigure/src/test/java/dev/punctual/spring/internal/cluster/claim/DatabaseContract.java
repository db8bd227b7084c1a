package dev.punctual.spring.internal.cluster.claim;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * What must hold on every database. A subclass runs on H2 by itself, and on the real servers in {@link
 * DatabaseContractOnServersTest}. Its replicas have the cluster task "job" and the keyed method "report".
 */
abstract class DatabaseContract implements AutoCloseable {

    static final String YEARLY = "0 0 0 1 1 *";

    interface Body {
        void run(String key) throws Exception;
    }

    class Reports {

        @KeyedTask("report")
        @TaskOptions(scope = "cluster")
        void send(String key) throws Exception {
            runs.add(key);
            body.run(key);
        }
    }

    /** The keys that have started. */
    final List<String> runs = new CopyOnWriteArrayList<>();

    /** The runs of the task. */
    final Journal journal = new Journal();

    volatile Body body = key -> {};
    volatile Runnable job = () -> {};
    String url = Replicas.h2("");

    private final Replicas pools = new Replicas();
    private final Map<Node, Link> nodes = new LinkedHashMap<>();

    @AfterEach
    @Override
    public void close() throws Exception {
        nodes.values().stream().filter(Objects::nonNull).forEach(Link::mend);
        nodes.keySet().forEach(Node::close);
        pools.close();
    }

    HikariDataSource pool(int size) {
        HikariDataSource pool = pools.pool(url, size);
        pool.setMinimumIdle(1);
        return pool;
    }

    /** Returns plain statements, on connections that no replica uses. */
    JdbcTemplate jdbc() {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    /** Starts a replica whose way to the database can be {@linkplain #link broken}. */
    Node start(String... settings) {
        return start(Reports.class, Reports::new, settings);
    }

    <T> Node start(Class<T> type, Supplier<T> bean, String... settings) {
        // Of a pool that it can see, the replica would make a copy that cannot be cut.
        return start(new Link(Replicas.opaque(pool(10))), type, bean, settings);
    }

    Node start(DataSource database, String... settings) {
        return start(database, Reports.class, Reports::new, settings);
    }

    Link link(Node node) {
        return nodes.get(node);
    }

    private <T> Node start(DataSource database, Class<T> type, Supplier<T> bean, String... settings) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "spring.application.name=shop",
                        "scheduling.cluster.initialize-schema=always",
                        "scheduling.tasks.job.scope=cluster")
                .and(settings)
                .applyTo(context);
        String name = "replica " + nodes.size();
        context.registerBean(DataSource.class, () -> database);
        context.registerBean(ClusterTimings.class, () -> TestCluster.QUICK);
        context.registerBean(type, bean);
        context.registerBean(TestCluster.Job.class, () -> new TestCluster.Job(() -> journal.record(name, job)));
        context.register(TestCluster.Application.class);
        context.refresh();
        Node node = new Node(context);
        nodes.put(node, database instanceof Link link ? link : null);
        return node;
    }

    static TransactionTemplate transaction(Node node) {
        return new TransactionTemplate(
                new DataSourceTransactionManager(node.context().getBean(DataSource.class)));
    }

    static KeyedSchedules schedules(Node node) {
        return node.context().getBean(KeyedSchedules.class);
    }

    static KeyedMethod method(Node node) {
        return (KeyedMethod) node.task("report");
    }
}
