package dev.punctual.spring.internal.cluster.claim;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Assertions;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** Starts replicas in this JVM, each on the {@code DataSource} that a test gives it, and closes both. */
final class Replicas implements AutoCloseable {

    private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

    HikariDataSource pool(String url, int size) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(size);
        opened.push(pool);
        return pool;
    }

    /** Starts a replica with the cluster task "job", which runs by hand unless the settings give it a schedule. */
    Node start(DataSource database, Runnable body, String... settings) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "spring.application.name=shop",
                        "scheduling.cluster.initialize-schema=always",
                        "scheduling.defaults.scope=cluster")
                .and(settings.length == 0 ? new String[] {"scheduling.tasks.job." + TestCluster.YEARLY} : settings)
                .applyTo(context);
        context.registerBean(DataSource.class, () -> database);
        context.registerBean(ClusterTimings.class, () -> TestCluster.QUICK);
        context.registerBean(TestCluster.Job.class, () -> new TestCluster.Job(body));
        context.register(TestCluster.Application.class);
        context.refresh();
        opened.push(context);
        return new Node(context);
    }

    /** Runs scenes that mostly wait, each on a thread of its own. */
    static void together(Stream<Runnable> scenes) {
        List<CompletableFuture<Void>> begun = scenes.map(
                        scene -> CompletableFuture.runAsync(scene, body -> new Thread(body).start()))
                .toList();
        Assertions.assertAll(begun.stream().map(scene -> scene::join));
    }

    /** Returns a wrapper that does not tell what is inside it. */
    static DataSource opaque(DataSource inside) {
        return new AbstractDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                return inside.getConnection();
            }

            @Override
            public Connection getConnection(String user, String password) throws SQLException {
                return inside.getConnection(user, password);
            }
        };
    }

    static String h2(String options) {
        return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1" + options;
    }

    static TaskControl control(Node node) {
        return node.context().getBean(TaskControl.class);
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable next : opened) {
            next.close();
        }
    }
}
