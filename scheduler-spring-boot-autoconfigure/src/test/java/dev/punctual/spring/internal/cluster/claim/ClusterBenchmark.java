package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.claim.BenchmarkReplica.Contender;
import dev.punctual.spring.internal.cluster.claim.BenchmarkReplica.Load;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * Measures replicas, each a JVM of its own, on PostgreSQL: lateness and throughput beside bare
 * db-scheduler, and the load on the database as {@code pg_stat_statements} counts it. Arguments name the parts to run,
 * all by default; {@code burst=quartz} runs a part for one contender.
 */
final class ClusterBenchmark {

    private static final int REPLICAS = 3;
    private static final int MANY = 1_000;
    private static final int WARM_UP_SECONDS = Integer.getInteger("warm-up", 20);
    private static final int MEASURED_SECONDS = Integer.getInteger("measured", 10);

    private final JdbcTemplate jdbc = Server.POSTGRESQL.jdbc();

    /**
     * What the replicas did together, all for each second but the lateness.
     *
     * @param lateness of each run in microseconds, sorted
     */
    private record Measurement(List<Long> lateness, double runs, double statements, double millis, double walBytes) {

        double latenessMillis(double quantile) {
            return lateness.get((int) (quantile * (lateness.size() - 1))) / 1000.0;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        ClusterBenchmark benchmark = new ClusterBenchmark();
        benchmark.jdbc.execute("create extension if not exists pg_stat_statements");
        for (String argument :
                arguments.length > 0 ? arguments : new String[] {"lateness", "idle", "burst", "tasks", "keys"}) {
            String[] parts = argument.split("=");
            List<Contender> contenders = parts.length == 1
                    ? List.of(Contender.PUNCTUAL, Contender.LOCK_AND_FETCH)
                    : List.of(
                            Contender.valueOf(parts[1].toUpperCase(Locale.ROOT).replace('-', '_')));
            switch (parts[0]) {
                case "lateness" -> benchmark.lateness();
                case "idle" -> benchmark.idle();
                case "burst" ->
                    benchmark.compare(contenders, "1,000 tasks due each second", MANY, Load.EACH_SECOND, REPLICAS);
                case "tasks" ->
                    benchmark.compare(contenders, "1,000 tasks that are always due", MANY, Load.ALWAYS_DUE, REPLICAS);
                case "keys" ->
                    benchmark.compare(contenders, "10,000 keys that are always due", 10 * MANY, Load.KEYS, 2);
                default ->
                    throw new IllegalArgumentException(argument + " is none of lateness, idle, burst, tasks, keys");
            }
        }
    }

    private void lateness() throws InterruptedException {
        describe("10 tasks each second", measure(Contender.PUNCTUAL, 10, Load.EACH_SECOND, REPLICAS));
    }

    private void idle() throws InterruptedException {
        Measurement idle = measure(Contender.PUNCTUAL, MANY, Load.YEARLY, REPLICAS);
        print(
                "Idle with %d tasks, for each replica and second: %.1f statements, %.2f ms in the database, %.0f B of WAL",
                MANY, idle.statements / REPLICAS, idle.millis / REPLICAS, idle.walBytes / REPLICAS);
    }

    private void compare(List<Contender> contenders, String title, int tasks, Load load, int replicas)
            throws InterruptedException {
        for (Contender contender : contenders) {
            describe(contender + ", " + title, measure(contender, tasks, load, replicas));
        }
    }

    private Measurement measure(Contender contender, int tasks, Load offered, int replicaCount)
            throws InterruptedException {
        emptyTables();
        List<String> java = new ArrayList<>(List.of(Jvm.java(), "-Xmx512m", "-XX:TieredStopAtLevel=1"));
        Optional.ofNullable(System.getProperty("replica-option")).ifPresent(java::add);
        List<Jvm> replicas = IntStream.range(0, replicaCount)
                .mapToObj(index -> new Jvm(
                        java,
                        BenchmarkReplica.class,
                        List.of(contender.name(), String.valueOf(tasks), offered.name(), String.valueOf(index)),
                        line -> {
                            if (line.contains("ERROR") || line.contains("Exception")) {
                                System.out.println(line);
                            }
                        }))
                .toList();
        try {
            runs(replicas, "report");
            // As autovacuum would within a minute.
            jdbc.execute("analyze");
            runs(replicas, "start");
            TimeUnit.SECONDS.sleep(WARM_UP_SECONDS);
            jdbc.execute("select pg_stat_statements_reset()");
            long start = System.nanoTime();
            runs(replicas, "report");
            TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(MEASURED_SECONDS) - System.nanoTime());
            double seconds = (System.nanoTime() - start) / 1e9;
            List<Long> lateness = runs(replicas, "report");
            Map<String, Object> load = jdbc.queryForMap("select sum(calls) as calls, sum(total_exec_time) as millis,"
                    + " sum(wal_bytes) as wal from pg_stat_statements where query not like '%pg_stat%'");
            return new Measurement(
                    lateness,
                    lateness.size() / seconds,
                    ((Number) load.get("calls")).doubleValue() / seconds,
                    ((Number) load.get("millis")).doubleValue() / seconds,
                    ((Number) load.get("wal")).doubleValue() / seconds);
        } finally {
            replicas.forEach(Jvm::close);
        }
    }

    /** Gives bare db-scheduler the table that it documents, without the index on heartbeats that would slow it. */
    private void emptyTables() {
        Server.POSTGRESQL.dropTables();

        String bare = BenchmarkReplica.BARE_TABLE;
        jdbc.execute("drop table if exists " + bare);
        jdbc.execute("create table " + bare + " (task_name text not null, task_instance text not null, task_data bytea,"
                + " execution_time timestamptz not null, picked boolean not null, picked_by text, last_success timestamptz,"
                + " last_failure timestamptz, consecutive_failures int, last_heartbeat timestamptz, version bigint not null,"
                + " primary key (task_name, task_instance))");
        jdbc.execute("create index on " + bare + " (execution_time)");
        new ResourceDatabasePopulator(new ClassPathResource(QuartzReplica.SCHEMA))
                .execute(Server.POSTGRESQL.dataSource());
    }

    /** Returns the lateness of all runs since the last call. */
    private static List<Long> runs(List<Jvm> replicas, String order) {
        int reports = replicas.get(0).said("@runs").size();
        replicas.forEach(replica -> replica.order(order));
        Eventually.within(Duration.ofMinutes(2))
                .until(() -> replicas.stream()
                        .allMatch(replica -> replica.said("@runs").size() > reports));
        return replicas.stream()
                .flatMap(replica -> Arrays.stream(
                                replica.said("@runs").get(reports).split(" "))
                        .skip(1))
                .map(Long::valueOf)
                .sorted()
                .toList();
    }

    private static void describe(String title, Measurement all) {
        print(
                "%s: %.0f runs a second, late by %.1f ms at the median and %.1f ms at the 99th percentile",
                title, all.runs, all.latenessMillis(0.5), all.latenessMillis(0.99));
        print(
                "  for each run: %.1f statements, %.2f ms in the database, %.0f B of WAL",
                all.statements / all.runs, all.millis / all.runs, all.walBytes / all.runs);
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
