package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.views.KeyedBenchmarkReplica;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Measures keyed schedules on PostgreSQL, with each replica a web application in a JVM of its own: one replica with no key
 * and with many, the listing, and 10,000 keys due at one instant on three replicas. The arguments are the number
 * of keys (100,000) and the threads of each replica (1, the default pool). With {@code upgrade} as the second, it times the move of that many keys that the release has put.
 */
final class KeyedBenchmark {

    private static final int IDLE_SECONDS = 5;
    private static final int KEYS_A_TRANSACTION = 100_000;
    private static final int READS = 31;
    private static final int PAUSES = 5;

    private final String url = Server.POSTGRESQL.newSchema();
    private final JdbcTemplate jdbc = Server.POSTGRESQL.jdbc();
    private final List<Jvm> replicas = new ArrayList<>();
    private final int keys;
    private final String threads;

    private KeyedBenchmark(int keys, String threads) {
        this.keys = keys;
        this.threads = threads;
    }

    public static void main(String[] arguments) throws InterruptedException {
        KeyedBenchmark benchmark = new KeyedBenchmark(
                arguments.length > 0 ? Integer.parseInt(arguments[0]) : 100_000,
                arguments.length > 1 ? arguments[1] : "1");
        try {
            if (benchmark.threads.equals("upgrade")) {
                benchmark.upgrade();
            } else {
                benchmark.run();
            }
        } finally {
            benchmark.replicas.forEach(Jvm::close);
        }
    }

    private void run() throws InterruptedException {
        jdbc.execute("create extension if not exists pg_stat_statements");
        try (Jvm loader = measureReplica(0)) {
            // Half a year away.
            String cron = cronAt(Instant.now().plus(Duration.ofDays(182)));
            long micros = 0;
            for (int from = 0; from < keys; from += KEYS_A_TRANSACTION) {
                micros += ask(loader, "put " + from + " " + Math.min(keys, from + KEYS_A_TRANSACTION) + " " + cron);
            }
            print("Putting %d keys, up to %d a transaction: %.1f s", keys, KEYS_A_TRANSACTION, micros / 1e6);
        }
        replicas.clear();
        // As autovacuum would within a minute.
        new JdbcTemplate(new DriverManagerDataSource(url)).execute("vacuum analyze");
        Jvm first = measureReplica(keys);
        ask(first, "get health"); // The server sets itself up at its first request.
        for (String query : List.of(
                "",
                "keysOf=report",
                "keysOf=report&page=" + (keys / 100 - 1),
                "keysOf=report&sort=worst",
                "keysOf=report&search=tenant-777")) {
            long[] micros = LongStream.generate(() -> ask(first, "get scheduling?" + query))
                    .limit(READS)
                    .toArray();
            long cold = micros[0];
            Arrays.sort(micros);
            print(
                    "GET scheduling?%s: %.0f ms at the median, %.0f ms the first time",
                    query, micros[READS / 2] / 1e3, cold / 1e3);
        }
        measureBurst(first);
        measurePause(first, replicas.get(1));
    }

    private void measurePause(Jvm asked, Jvm other) {
        long longest = 0;
        for (int round = 0; round < PAUSES; round++) {
            long start = ask(asked, "pause");
            longest = Math.max(longest, ask(other, "await pause") - start);
            ask(asked, "resume");
            ask(other, "await resume");
        }
        print("A pause of everything has reached another replica after %d ms, at worst of %d", longest, PAUSES);
    }

    private void upgrade() {
        try (ReplicaProcess released = ReplicaProcess.released(url)) {
            released.awaitReady();
            released.order("many", String.valueOf(keys));
            released.order("close", "-");
        }
        JdbcTemplate tables = new JdbcTemplate(new DriverManagerDataSource(url));
        tables.execute("vacuum analyze");
        for (String start : List.of("The start that moves " + keys + " keys", "The next start")) {
            long began = System.nanoTime();
            try (ReplicaProcess current = ReplicaProcess.current(url)) {
                current.awaitReady();
                print(
                        "%s: %.1f s; %d rows",
                        start,
                        (System.nanoTime() - began) / 1e9,
                        tables.queryForObject("select count(*) from punctual_schedules", Long.class));
                current.order("close", "-");
            }
        }
    }

    private Jvm measureReplica(int stored) throws InterruptedException {
        Jvm replica = launch();
        long startMillis = answer(replica, 0);
        // The forecast that follows start-up reads the first keys once.
        TimeUnit.SECONDS.sleep(IDLE_SECONDS);
        long heap = ask(replica, "heap");
        jdbc.execute("select pg_stat_statements_reset()");
        TimeUnit.SECONDS.sleep(IDLE_SECONDS);
        Map<String, Object> load = jdbc.queryForMap(
                "select sum(calls) as calls, sum(total_exec_time) as millis,"
                        + " sum(shared_blks_hit + shared_blks_read) as pages from pg_stat_statements where query not like '%pg_stat%'");
        print(
                "A replica with %d keys: started in %.1f s, %.1f MB of heap; idle, each second: %.1f statements, %.2f ms in the database, %.0f pages",
                stored,
                startMillis / 1e3,
                heap / 1e6,
                eachSecond(load.get("calls")),
                eachSecond(load.get("millis")),
                eachSecond(load.get("pages")));
        return replica;
    }

    private void measureBurst(Jvm first) {
        List.of(launch(), launch()).forEach(replica -> answer(replica, 0));
        int due = Math.min(keys, 10_000);
        Instant at = Instant.ofEpochSecond(Instant.now().getEpochSecond() + 3 + due / 1000);
        ask(first, "put 0 " + due + " " + cronAt(at));
        if (Instant.now().isAfter(at)) {
            throw new IllegalStateException("The keys were still being put when they fell due");
        }
        Eventually.within(Duration.ofMinutes(2))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> askAll("runs").sum() >= due);
        print(
                "%d keys due at one instant, on three replicas of %s threads: the last started after %.1f s; runs on each: %s",
                due,
                threads,
                (askAll("last-start").max().orElseThrow() - at.toEpochMilli()) / 1e3,
                askAll("runs").boxed().toList());
    }

    private Jvm launch() {
        Jvm replica = new Jvm(
                List.of(Jvm.java(), "-Xmx512m", "-XX:TieredStopAtLevel=1"),
                KeyedBenchmarkReplica.class,
                List.of(url, threads),
                line -> {
                    if (line.contains(" WARN ") || line.contains("Exception")) {
                        System.out.println(line);
                    }
                });
        replicas.add(replica);
        return replica;
    }

    private LongStream askAll(String order) {
        return replicas.stream().mapToLong(replica -> ask(replica, order));
    }

    private static long ask(Jvm replica, String order) {
        int before = replica.said("@answer").size();
        replica.order(order);
        return answer(replica, before);
    }

    private static long answer(Jvm replica, int index) {
        Eventually.within(Duration.ofMinutes(3))
                .until(() -> replica.said("@answer").size() > index);
        return Long.parseLong(replica.said("@answer").get(index).substring("@answer ".length()));
    }

    private static String cronAt(Instant time) {
        return DateTimeFormatter.ofPattern("s_m_H_d_M_*").format(time.atZone(ZoneOffset.UTC));
    }

    private static double eachSecond(Object sum) {
        return ((Number) sum).doubleValue() / IDLE_SECONDS;
    }

    private static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
