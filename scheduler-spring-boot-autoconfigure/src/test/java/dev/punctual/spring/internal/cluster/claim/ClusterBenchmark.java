package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.claim.BenchmarkReplica.Contender;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Measures three replicas, each a JVM of its own, on PostgreSQL: lateness, throughput beside bare db-scheduler, and the
 * load on the database as {@code pg_stat_statements} counts it. Arguments name the parts to run; all by default.
 */
final class ClusterBenchmark {

    private static final int REPLICAS = 3;
    private static final int MANY = 1_000;
    private static final String EACH_SECOND = "* * * * * *";
    private static final String YEARLY = "0 0 0 1 7 *";
    private static final int WARM_UP_SECONDS = 20;
    private static final int MEASURED_SECONDS = 10;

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
        for (String part : arguments.length > 0 ? arguments : new String[] {"lateness", "idle", "throughput"}) {
            switch (part) {
                case "lateness" -> benchmark.lateness();
                case "idle" -> benchmark.idle();
                case "throughput" -> benchmark.throughput(Contender.FETCH);
                case "lock-and-fetch" -> benchmark.throughput(Contender.LOCK_AND_FETCH);
                default ->
                    throw new IllegalArgumentException(part + " is none of lateness, idle, throughput, lock-and-fetch");
            }
        }
    }

    private void lateness() throws InterruptedException {
        describe("10 tasks each second", measure(Contender.PUNCTUAL, 10, EACH_SECOND));
    }

    private void idle() throws InterruptedException {
        Measurement idle = measure(Contender.PUNCTUAL, MANY, YEARLY);
        print(
                "Idle with %d tasks, for each replica and second: %.1f statements, %.2f ms in the database, %.0f B of WAL",
                MANY, idle.statements / REPLICAS, idle.millis / REPLICAS, idle.walBytes / REPLICAS);
    }

    private void throughput(Contender bare) throws InterruptedException {
        Measurement ours = measure(Contender.PUNCTUAL, MANY, EACH_SECOND);
        describe(MANY + " tasks each second", ours);
        Measurement theirs = measure(bare, MANY, EACH_SECOND);
        describe("The same on bare db-scheduler (" + bare + ")", theirs);
        print("Throughput: %.2f times bare db-scheduler's", ours.runs / theirs.runs);
    }

    private Measurement measure(Contender contender, int tasks, String cron) throws InterruptedException {
        emptyTables();
        List<String> arguments = List.of(contender.name(), String.valueOf(tasks), cron);
        List<Jvm> replicas = Stream.generate(() -> new Jvm(
                        List.of(Jvm.java(), "-Xmx512m", "-XX:TieredStopAtLevel=1"),
                        BenchmarkReplica.class,
                        arguments,
                        line -> {}))
                .limit(REPLICAS)
                .toList();
        try {
            runs(replicas);
            TimeUnit.SECONDS.sleep(WARM_UP_SECONDS);
            jdbc.execute("select pg_stat_statements_reset()");
            long start = System.nanoTime();
            runs(replicas);
            TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(MEASURED_SECONDS) - System.nanoTime());
            double seconds = (System.nanoTime() - start) / 1e9;
            List<Long> lateness = runs(replicas);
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
        new Schema(new Sql(Server.POSTGRESQL.dataSource())).prepare(true);
        String bare = BenchmarkReplica.BARE_TABLE;
        jdbc.execute("drop table if exists " + bare);
        jdbc.execute("create table " + bare + " (like punctual_tasks, primary key (task_name, task_instance))");
        jdbc.execute("alter table " + bare + " drop revision, drop declaration, alter task_data drop not null");
        jdbc.execute("create index on " + bare + " (execution_time)");
    }

    /** Returns the lateness of all runs since the last call. */
    private static List<Long> runs(List<Jvm> replicas) {
        int reports = replicas.get(0).said("@runs").size();
        replicas.forEach(replica -> replica.order("report"));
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
