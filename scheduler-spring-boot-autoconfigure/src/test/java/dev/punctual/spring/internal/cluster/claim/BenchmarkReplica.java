package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerBuilder;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.helper.RecurringTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.github.kagkarlsson.scheduler.task.schedule.Schedule;
import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.CurrentFire;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.quartz.SchedulerException;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** One replica of {@link ClusterBenchmark}. For each line that it reads, it reports the runs since the last. */
final class BenchmarkReplica {

    static final String BARE_TABLE = "scheduled_tasks";

    private static final int THREADS = 10;

    /** Often enough that bare db-scheduler's throughput is not held back by its wait. */
    private static final Duration BARE_POLLING = Duration.ofMillis(100);

    enum Contender {
        PUNCTUAL,
        FETCH,
        LOCK_AND_FETCH,
        QUARTZ
    }

    /** In microseconds. */
    private static final Queue<Long> LATENESS = new ConcurrentLinkedQueue<>();

    private BenchmarkReplica() {}

    public static void main(String[] arguments) throws SchedulerException {
        LoggingSystem.get(BenchmarkReplica.class.getClassLoader()).setLogLevel(null, LogLevel.WARN);
        Contender contender = Contender.valueOf(arguments[0]);
        List<String> names = IntStream.range(0, Integer.parseInt(arguments[1]))
                .mapToObj(index -> "task" + index)
                .toList();
        HikariDataSource dataSource = new HikariDataSource();
        dataSource.setJdbcUrl(Server.POSTGRESQL.url());
        switch (contender) {
            case PUNCTUAL -> startPunctual(dataSource, names, arguments[2]);
            case FETCH, LOCK_AND_FETCH -> startBare(dataSource, names, contender);
            case QUARTZ -> QuartzReplica.start(dataSource, names, THREADS);
        }
        Jvm.obey(order -> System.out.println("@runs"
                + Stream.generate(LATENESS::poll)
                        .limit(LATENESS.size())
                        .map(lateness -> " " + lateness)
                        .collect(Collectors.joining())));
    }

    private static void startPunctual(DataSource dataSource, List<String> names, String cron) {
        Map<String, Object> settings = new HashMap<>(Map.of(
                "scheduling.cluster.name", "benchmark",
                "scheduling.cluster.initialize-schema", "always",
                "scheduling.defaults.scope", "cluster",
                "scheduling.pool.size", THREADS));
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        names.forEach(name -> settings.put("scheduling.tasks." + name + ".cron", cron));
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("benchmark", settings));
        context.registerBean(DataSource.class, () -> dataSource);
        context.register(TestCluster.Application.class);
        context.refresh();
        Node node = new Node(context);
        // Paused until all are there, as bare db-scheduler is. The settings replace the rate with the cron.
        context.stop();
        names.forEach(name ->
                node.named(name).scheduleAtFixedRate(() -> ran(CurrentFire.get().due()), Duration.ofDays(1)));
        context.start();
    }

    private static void startBare(DataSource dataSource, List<String> names, Contender contender) {
        List<RecurringTask<Void>> tasks = names.stream()
                .map(name -> Tasks.recurring(name, new EachSecond())
                        .execute((instance, context) -> ran(context.getExecution().executionTime)))
                .toList();
        SchedulerBuilder builder = Scheduler.create(dataSource)
                .startTasks(tasks)
                .tableName(BARE_TABLE)
                .threads(THREADS)
                .pollingInterval(BARE_POLLING);
        (contender == Contender.FETCH ? builder : builder.pollUsingLockAndFetch(1, 4))
                .build()
                .start();
    }

    /** db-scheduler's own cron drifts by each run's lateness, and so would offer it fewer fires than we get. */
    private static final class EachSecond implements Schedule {

        @Override
        public Instant getNextExecutionTime(ExecutionComplete run) {
            return run.getTimeDone().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        }

        @Override
        public boolean isDeterministic() {
            return true;
        }
    }

    static void ran(Instant due) {
        LATENESS.add(ChronoUnit.MICROS.between(due, Instant.now()));
    }
}
