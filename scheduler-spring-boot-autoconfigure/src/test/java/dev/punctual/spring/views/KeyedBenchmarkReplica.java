package dev.punctual.spring.views;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.internal.engine.Fleet;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One web application of the keyed benchmark. It answers its start, and then each line that it reads, with numbers. */
public final class KeyedBenchmarkReplica {

    private static final AtomicLong RUNS = new AtomicLong();
    private static final AtomicLong LAST_START = new AtomicLong();

    static class Reports {
        @Bean
        DataSource dataSource(Environment environment) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(environment.getProperty("database"));
            return pool;
        }

        @KeyedTask("report")
        @TaskOptions(scope = "cluster")
        void send(String key) {
            LAST_START.accumulateAndGet(System.currentTimeMillis(), Math::max);
            RUNS.incrementAndGet();
        }
    }

    private KeyedBenchmarkReplica() {}

    /** Takes the database's URL and the size of the pool. */
    public static void main(String[] arguments) {
        App app = App.start(
                App.Stack.MVC,
                List.of(Reports.class),
                "database=" + arguments[0],
                "scheduling.pool.size=" + arguments[1],
                "scheduling.cluster.name=benchmark",
                "scheduling.cluster.initialize-schema=always");
        System.out.println("@answer " + ManagementFactory.getRuntimeMXBean().getUptime());
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .forEach(order -> System.out.println("@answer " + obey(app, List.of(order.split(" ")))));
        Runtime.getRuntime().halt(0);
    }

    private static long obey(App app, List<String> order) {
        long start = System.nanoTime();
        switch (order.get(0)) {
            case "runs" -> {
                return RUNS.get();
            }
            case "last-start" -> {
                return LAST_START.get();
            }
            case "heap" -> {
                System.gc();
                return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            }
            case "pause" -> {
                long asked = System.currentTimeMillis();
                app.control().pauseAll();
                return asked;
            }
            case "resume" -> app.control().resumeAll();
            case "await" -> {
                Fleet fleet = app.context().getBean(EngineAccess.class).engine().fleet();
                Awaitility.await()
                        .atMost(Duration.ofMinutes(1))
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> fleet.pauses().isEmpty() == order.get(1).equals("resume"));
                return System.currentTimeMillis();
            }
            case "get" -> {
                Reply reply = app.get(order.get(1));
                if (reply.status() != 200) {
                    throw new IllegalStateException(order + " gave " + reply);
                }
            }
            default -> put(app, Integer.parseInt(order.get(1)), Integer.parseInt(order.get(2)), order.get(3));
        }
        return (System.nanoTime() - start) / 1000;
    }

    private static void put(App app, int from, int to, String cron) {
        KeyedSchedules schedules = app.context().getBean(KeyedSchedules.class);
        new TransactionTemplate(new DataSourceTransactionManager(app.context().getBean(DataSource.class)))
                .executeWithoutResult(status -> IntStream.range(from, to)
                        .forEach(tenant -> schedules.putCron(
                                "report", "tenant-" + tenant, cron.replace('_', ' '), ZoneOffset.UTC)));
    }
}
