package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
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
import org.springframework.jdbc.datasource.DelegatingDataSource;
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
        jdbc = new JdbcTemplate(new DelegatingDataSource(database) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                connection.setAutoCommit(true);
                return connection;
            }
        });
    }

    /** Starts a replica. A setting outside {@code scheduling}, {@code spring} and {@code management} is the job's. */
    Node start(String name, String... settings) {
        return start(name, () -> {}, settings);
    }

    Node start(String name, Runnable body, String... settings) {
        return start(name, new Link(database), body, settings);
    }

    /** Starts a replica that cannot reach the database until its link is mended. It has a keyed method, "report". */
    Node startCutOff(String name, String... settings) {
        Link link = new Link(database);
        link.cut();
        return start(name, link, () -> {}, settings);
    }

    private Node start(String name, Link link, Runnable body, String... settings) {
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
        context.registerBean(DataSource.class, () -> link);
        if (link.isCut() || properties.stream().anyMatch(setting -> setting.startsWith("scheduling.tasks.report."))) {
            context.registerBean(Reports.class);
        }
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
        return jdbc.queryForObject(
                "select task_data from punctual_schedules where task_instance = 'job'", String.class);
    }

    TaskSnapshot stored() {
        return stored(jdbc, "job");
    }

    /** Returns what a task's row and its log hold, with no time added. */
    static TaskSnapshot stored(JdbcTemplate jdbc, String task) {
        String text = jdbc.queryForObject(
                "select task_data from punctual_schedules where task_instance = ?", String.class, task);
        OpenRow row = OpenRow.of(jobNamed(task), task, text);
        List<LogPart> parts = jdbc.query(
                "select last_line, folded, log_text from punctual_run_log where log_id = ? order by last_line",
                (result, index) ->
                        new LogPart(row.logId, result.getLong(1), result.getBoolean(2), result.getString(3), 0, 0, 0),
                row.logId);
        return TaskSnapshot.of(
                List.of(row.state),
                RunLog.read(parts, row.linesStored, row.tail).log(),
                List.of(),
                row.time());
    }

    private static ClusterJob jobNamed(String task) {
        return new ClusterJob(
                task,
                false,
                0,
                new Declaration(Schedule.NONE, Duration.ZERO, TaskSettings.DEFAULTS),
                null,
                () -> SharedPauses.NONE);
    }

    /** Changes the job's row as another release might, and makes it due. */
    void overwrite(String text) {
        jdbc.update("update punctual_schedules set task_data = ?, version = version + 1, execution_time = 0", text);
    }

    /** Returns a time as the tables hold it. */
    static Instant instantOf(Long nanos) {
        return nanos == null ? null : Nanos.toInstant(nanos);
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

    static class Reports {

        volatile Runnable body = () -> {};

        @KeyedTask("report")
        @TaskOptions(scope = "cluster")
        void send(String key) {
            body.run();
        }
    }
}
