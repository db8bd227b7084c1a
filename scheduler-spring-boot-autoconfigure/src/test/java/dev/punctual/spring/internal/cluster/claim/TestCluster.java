package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.Sql;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

/** Replicas in this JVM, on one embedded database. Each has the cluster task "job", whose schedule a test gives. */
final class TestCluster implements AutoCloseable {

    /** A claim lapses after five seconds, which a loaded machine still does not reach by accident. */
    static final ClusterTimings QUICK = new ClusterTimings(Nanos.SECOND, Nanos.SECOND / 2);

    static final String YEARLY = "cron=0 0 0 1 1 *";

    final Journal journal = new Journal();

    private final DataSource database;
    private final JdbcTemplate jdbc;
    private final Map<Node, Link> nodes = new LinkedHashMap<>();

    TestCluster() {
        this("");
    }

    TestCluster(String urlOptions) {
        database = new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1" + urlOptions);
        jdbc = new JdbcTemplate(new Sql(database).dataSource());
    }

    /** Starts a replica. A setting outside {@code scheduling}, {@code spring} and {@code management} is the job's. */
    Node start(String name, String... settings) {
        return start(name, () -> {}, settings);
    }

    Node start(String name, Runnable body, String... settings) {
        List<String> properties =
                new ArrayList<>(List.of("spring.application.name=shop", "scheduling.tasks.job.scope=cluster"));
        for (String setting : settings) {
            properties.add(
                    setting.matches("(scheduling|spring|management)\\..*")
                            ? setting
                            : "scheduling.tasks.job." + setting);
        }
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(properties).applyTo(context);
        Link link = new Link(database);
        context.registerBean(DataSource.class, () -> link);
        context.registerBean(ClusterTimings.class, () -> QUICK);
        context.registerBean(Job.class, () -> new Job(() -> journal.record(name, body)));
        context.register(Application.class);
        context.refresh();
        Node node = new Node(context);
        nodes.put(node, link);
        return node;
    }

    Link link(Node node) {
        return nodes.get(node);
    }

    JdbcTemplate jdbc() {
        return jdbc;
    }

    /** Returns the job's row, as it is stored now. */
    String text() {
        byte[] data =
                jdbc.queryForObject("select task_data from punctual_tasks where task_instance = 'job'", byte[].class);
        return new String(data, StandardCharsets.UTF_8);
    }

    TaskSnapshot stored() {
        return read(text());
    }

    /** Returns what a row's text holds, with no time added. */
    static TaskSnapshot read(String text) {
        TaskState task = TaskRow.CODEC.read(
                text,
                new StateCodec.Opener("job", new Schedule.None(), TaskSettings.DEFAULTS, 0, Moment::at, event -> {}));
        return task.snapshot(List.of(), task.now().nanos());
    }

    void overwrite(String text) {
        jdbc.update(
                "update punctual_tasks set task_data = ?, revision = revision + 1, version = version + 1, execution_time = current_timestamp",
                (Object) text.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public void close() {
        nodes.values().forEach(Link::mend);
        nodes.keySet().forEach(Node::close);
        new JdbcTemplate(database).execute("shutdown");
    }

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {}

    static class Job {

        private final Runnable body;

        Job(Runnable body) {
            this.body = body;
        }

        @TaskName("job")
        @Scheduled(cron = "-")
        void run() {
            body.run();
        }
    }
}
