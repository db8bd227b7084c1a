package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerBuilder;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.helper.RecurringTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.github.kagkarlsson.scheduler.task.schedule.Schedule;
import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.keys.MethodKeys;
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
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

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

    /** What is scheduled. Each contender is offered the same fires. */
    enum Load {
        /** Tasks that are all due on each second. */
        EACH_SECOND("cron", "* * * * * *"),
        YEARLY("cron", "0 0 0 1 7 *"),
        /** Tasks that are due again a millisecond after each run. */
        ALWAYS_DUE("fixed-delay", "1ms"),

        /** The same for keys of one method. */
        KEYS("fixed-delay", "1ms");

        final String setting;
        final String value;

        Load(String setting, String value) {
            this.setting = setting;
            this.value = value;
        }
    }

    /** In microseconds. */
    private static final Queue<Long> LATENESS = new ConcurrentLinkedQueue<>();

    private BenchmarkReplica() {}

    public static void main(String[] arguments) throws SchedulerException {
        LoggingSystem.get(BenchmarkReplica.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        Contender contender = Contender.valueOf(arguments[0]);
        List<String> names = IntStream.range(0, Integer.parseInt(arguments[1]))
                .mapToObj(index -> "task" + index)
                .toList();
        Load load = Load.valueOf(arguments[2]);
        boolean isFirst = arguments[3].equals("0");
        HikariDataSource dataSource = new HikariDataSource();
        dataSource.setJdbcUrl(Server.POSTGRESQL.url());
        Runnable start = switch (contender) {
            case PUNCTUAL -> preparePunctual(dataSource, names, load, isFirst);
            case FETCH, LOCK_AND_FETCH -> prepareBare(dataSource, names, load, contender, isFirst);
            case QUARTZ -> {
                QuartzReplica.start(dataSource, names, THREADS);
                yield () -> {};
            }
        };
        Jvm.obey(order -> {
            if (order.equals("start")) {
                start.run();
            }
            System.out.println("@runs"
                    + Stream.generate(LATENESS::poll)
                            .limit(LATENESS.size())
                            .map(lateness -> " " + lateness)
                            .collect(Collectors.joining()));
        });
    }

    private static Runnable preparePunctual(DataSource dataSource, List<String> names, Load load, boolean isFirst) {
        Map<String, Object> settings = new HashMap<>(Map.of(
                "scheduling.cluster.name", "benchmark",
                "scheduling.cluster.initialize-schema", "always",
                "scheduling.defaults.scope", "cluster",
                "scheduling.pool.size", THREADS));
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        if (load == Load.KEYS) {
            context.register(Reports.class);
        } else {
            names.forEach(name -> settings.put("scheduling.tasks." + name + "." + load.setting, load.value));
        }
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("benchmark", settings));
        context.registerBean(DataSource.class, () -> dataSource);
        context.register(TestCluster.Application.class);
        context.refresh();
        PunctualTaskScheduler scheduler = context.getBean(PunctualTaskScheduler.class);
        scheduler.stop();
        if (load != Load.KEYS) {
            // The settings replace the rate.
            names.forEach(name -> scheduler
                    .named(name)
                    .scheduleAtFixedRate(() -> ran(CurrentFire.get().due()), Duration.ofDays(1)));
        } else if (isFirst) {
            // A put through KeyedSchedules has a delay of a second at least, which would cap the load.
            MethodKeys keys = (MethodKeys) new Node(context).task("report");
            new TransactionTemplate(new DataSourceTransactionManager(dataSource))
                    .executeWithoutResult(status -> names.forEach(name ->
                            keys.put(name, dev.punctual.internal.rules.Schedule.fixedDelay(Duration.ofMillis(1)))));
        }
        return scheduler::start;
    }

    private static Runnable prepareBare(
            DataSource dataSource, List<String> names, Load load, Contender contender, boolean isFirst) {
        List<RecurringTask<Void>> tasks = (load == Load.KEYS ? List.of("report") : names)
                .stream()
                        .map(name -> Tasks.recurring(name, new BareSchedule(load))
                                .execute((instance, context) -> ran(context.getExecution().executionTime)))
                        .toList();
        SchedulerBuilder builder = Scheduler.create(dataSource, List.copyOf(tasks))
                .tableName(BARE_TABLE)
                .threads(THREADS)
                .pollingInterval(BARE_POLLING);
        Scheduler scheduler = (contender == Contender.FETCH ? builder : builder.pollUsingLockAndFetch(1, 4)).build();
        if (isFirst) {
            scheduler.scheduleBatch(
                    IntStream.range(0, names.size())
                            .<com.github.kagkarlsson.scheduler.task.TaskInstance<?>>mapToObj(
                                    index -> tasks.get(index % tasks.size()).instance(names.get(index)))
                            .toList(),
                    Instant.now());
        }
        return scheduler::start;
    }

    static void ran(Instant due) {
        LATENESS.add(ChronoUnit.MICROS.between(due, Instant.now()));
    }

    static class Reports {

        @KeyedTask("report")
        void send(String key) {
            ran(CurrentFire.get().due());
        }
    }

    /** db-scheduler's own cron drifts by each run's lateness, and so would offer it fewer fires than we get. */
    private record BareSchedule(Load load) implements Schedule {

        @Override
        public Instant getNextExecutionTime(ExecutionComplete run) {
            return load != Load.EACH_SECOND
                    ? run.getTimeDone().plusMillis(1)
                    : run.getTimeDone().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        }

        @Override
        public boolean isDeterministic() {
            return true;
        }
    }
}
