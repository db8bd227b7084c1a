package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.within;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.Journal.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Four replicas in processes of their own on one server, at the standard pace, and what befalls them. The scenes mostly
 * wait, so they follow one another on the same replicas, and three mishaps share one wait for the heartbeat limit.
 */
final class Drill implements AutoCloseable {

    private static final Duration PROMISED = Duration.ofSeconds(45);
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Server server;
    private final Map<String, Journal> journals = new ConcurrentHashMap<>();
    private final List<Jvm> replicas = new ArrayList<>();

    /** The true time, less the monotonic time that replicas report in. */
    private final long epoch = Nanos.sinceEpoch(Instant.now()) - System.nanoTime();

    private final Jvm killed;
    private final Jvm frozen;
    private final Jvm closing;
    private final Jvm survivor;

    Drill(Server server) {
        this.server = server;
        server.dropTables();
        killed = start("killed", "+60", "Pacific/Kiritimati");
        frozen = start("frozen", "-60", "America/St_Johns");
        closing = start("closing", "+0", "UTC");
        survivor = start("survivor", "-30", "Asia/Tokyo", "--spring.datasource.hikari.auto-commit=false");
    }

    void run() {
        replicasWithSkewedClocksRunEachFireOnce();
        aKilledAndAFrozenReplicaAreTakenOverAndAClosingOneIsNot();
        theDatabaseRestarts();
        journal("tick").assertNoFireRanTwiceAndNoneOverlapped();
        journal("quick").assertNoFireRanTwiceAndNoneOverlapped();
    }

    private void replicasWithSkewedClocksRunEachFireOnce() {
        // Every server's replicas start at once.
        within(PATIENCE.multipliedBy(2))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> replicas.stream().allMatch(replica -> replica.hasSaid("@ready")));
        assertThat(Duration.between(readyAt(frozen), readyAt(killed))).isGreaterThan(Duration.ofMinutes(1));
        leaveItTo(killed);
        leaveItTo(frozen);
        int before = journal("quick").size();
        await(() -> journal("quick").size() > before + 25);

        journal("quick").assertEveryFireRan(Duration.ofMillis(200));
        for (Entry run : journal("tick").entries()) {
            assertThat(Nanos.toInstant(epoch + run.start()))
                    .as("the true start of %s", run)
                    .isBetween(run.due().minusMillis(10), run.due().plusSeconds(25));
        }
    }

    private void aKilledAndAFrozenReplicaAreTakenOverAndAClosingOneIsNot() {
        Instant rerun = hold(killed, "rerun");
        hold(killed, "abandon");
        Instant overlapped = hold(frozen, "overlapped");
        hold(closing, "graceful");
        List.of("rerun", "abandon", "overlapped", "graceful").forEach(task -> survivor.order("declare " + task));

        closing.signal("TERM");
        killed.signal("KILL");
        frozen.signal("STOP");
        long mishap = System.nanoTime();
        within(PROMISED)
                .until(() -> journal("rerun").size() == 1
                        && journal("overlapped").size() == 1
                        && !outcomes("abandon").isEmpty());
        System.out.println(server + ": taken over after " + Duration.ofNanos(System.nanoTime() - mishap));
        assertThat(journal("rerun").entries().get(0).due()).isEqualTo(rerun);
        assertThat(journal("overlapped").entries().get(0).due()).isEqualTo(overlapped);

        frozen.signal("CONT");
        await(() -> frozen.hasSaid("Task 'overlapped' is being interrupted") && frozen.hasSaid("InterruptedException"));
        // Long enough for the survivor to have reaped it too, had its claim not been renewed.
        await(() -> System.nanoTime() - mishap > Duration.ofSeconds(37).toNanos());
        closing.order("release");
        await(() -> !closing.isAlive());

        assertThat(outcomes("rerun")).containsExactly(Outcome.CRASHED, Outcome.SUCCESS);
        assertThat(outcomes("overlapped")).containsExactly(Outcome.CRASHED, Outcome.SUCCESS);
        assertThat(outcomes("abandon")).containsExactly(Outcome.CRASHED);
        assertThat(journal("abandon").entries()).isEmpty();
        assertThat(outcomes("graceful")).containsExactly(Outcome.SUCCESS);
        assertThat(journal("graceful").entries()).extracting(Entry::replica).containsExactly("closing");
    }

    private void theDatabaseRestarts() {
        awaitRunsOfBoth(PATIENCE);
        long lost = stored("tick").fires().missed(MissReason.DOWNTIME);
        int warnings = complaints("punctual").size();
        server.stop();
        await(() -> {
            survivor.order("health");
            return survivor.hasSaid("database=down");
        });
        int local = survivor.said("@ran local").size();
        await(() -> survivor.said("@ran local").size() > local + 25);

        // db-scheduler logs the statements that the outage cut off, and is then left to rest.
        int errors = complaints("c.g.k").size();
        await(() -> survivor.said("@ran local").size() > local + 35);
        assertThat(complaints("c.g.k")).hasSize(errors);
        server.start();
        long back = System.nanoTime();
        awaitRunsOfBoth(PROMISED);
        System.out.println(server + ": running again after " + Duration.ofNanos(System.nanoTime() - back));
        // Losses are stored with the end of the run that follows them.
        await(() -> stored("tick").fires().missed(MissReason.DOWNTIME) > lost);
        assertThat(complaints("punctual")).hasSizeLessThanOrEqualTo(warnings + 3);
    }

    /** Returns what the replicas have logged, to explain a failure. */
    String logs() {
        return replicas.stream()
                .map(replica -> replica.said("").stream()
                        .filter(line -> !line.matches("(@ran (tick|quick|local)|@health|\\s+at) .*"))
                        .collect(Collectors.joining("\n")))
                .collect(Collectors.joining("\n\n"));
    }

    @Override
    public void close() {
        replicas.forEach(Jvm::close);
    }

    private Jvm start(String name, String skew, String zone, String... more) {
        // The library rather than the faketime command, which would stand between a signal and the JVM.
        List<String> launcher = List.of(
                "env",
                "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
                "FAKETIME=" + skew,
                "FAKETIME_DONT_FAKE_MONOTONIC=1",
                "FAKETIME_FORCE_MONOTONIC_FIX=0",
                Jvm.java(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx128m",
                "-Duser.timezone=" + zone);
        List<String> settings = new ArrayList<>(List.of(
                "--spring.main.web-application-type=none",
                "--spring.main.banner-mode=off",
                "--spring.config.name=none",
                "--spring.application.name=drill",
                "--spring.datasource.url=" + server.url(),
                "--spring.datasource.hikari.maximum-pool-size=4",
                "--spring.lifecycle.timeout-per-shutdown-phase=3m",
                "--scheduling.cluster.initialize-schema=always",
                "--scheduling.pool.size=" + (name.equals("survivor") ? 1 : 3),
                "--scheduling.defaults.scope=cluster",
                "--scheduling.tasks.local.scope=node",
                "--scheduling.tasks.tick.zone=UTC",
                "--scheduling.tasks.tick.on-crash=abandon",
                "--scheduling.tasks.quick.on-crash=abandon",
                "--scheduling.tasks.quick.misfire=catch-up",
                "--scheduling.tasks.abandon.on-crash=abandon"));
        settings.addAll(List.of(more));
        Jvm replica = new Jvm(launcher, DrillReplica.class, settings, line -> takeIn(name, line));
        replicas.add(replica);
        return replica;
    }

    private void takeIn(String replica, String line) {
        String[] words = line.split(" ");
        if (words[0].equals("@ran") && !words[1].equals("local")) {
            journal(words[1])
                    .add(new Entry(
                            replica, Instant.parse(words[2]), 1, Long.parseLong(words[3]), Long.parseLong(words[4])));
        }
    }

    /** Stops the others until this replica has run some fires by its own wrong clock. */
    private void leaveItTo(Jvm sole) {
        List<Jvm> others =
                replicas.stream().filter(replica -> !replica.equals(sole)).toList();
        others.forEach(replica -> replica.order("stop"));
        int ticks = sole.said("@ran tick").size();
        await(() -> sole.said("@ran tick").size() >= ticks + 3);
        others.forEach(replica -> replica.order("start"));
    }

    /** Has a replica begin a run that does not end, and returns its fire. */
    private Instant hold(Jvm replica, String task) {
        replica.order("hold " + task);
        await(() -> replica.hasSaid("@holding " + task));
        return Instant.parse(replica.said("@holding " + task).get(0).split(" ")[2]);
    }

    private void awaitRunsOfBoth(Duration limit) {
        int ticks = journal("tick").size();
        int quick = journal("quick").size();
        within(limit)
                .until(() -> journal("tick").size() > ticks && journal("quick").size() > quick);
    }

    private List<String> complaints(String logger) {
        return survivor.said("").stream()
                .filter(line -> line.matches(".* (WARN|ERROR) .*] \\S*" + logger + "\\S* +:.*"))
                .toList();
    }

    private List<Outcome> outcomes(String task) {
        return stored(task).recentRuns().stream().map(Run::outcome).toList();
    }

    private TaskSnapshot stored(String task) {
        return TestCluster.stored(server.jdbc(), task);
    }

    private Journal journal(String task) {
        return journals.computeIfAbsent(task, name -> new Journal());
    }

    private static Instant readyAt(Jvm replica) {
        return Instant.parse(replica.said("@ready").get(0).split(" ")[1]);
    }

    private static void await(Callable<Boolean> condition) {
        within(PATIENCE).pollInterval(Duration.ofMillis(200)).until(condition);
    }
}
