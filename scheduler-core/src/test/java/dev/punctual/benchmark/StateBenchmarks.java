package dev.punctual.benchmark;

import com.sun.management.OperatingSystemMXBean;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.state.StateDirectory;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the state directory adds to an engine: CPU while tasks fire each second, and time at start-up. Each trial has a
 * fresh JVM. Stored tasks have twenty recent runs and a month of history, the most that there is to read and write.
 *
 * <p>Arguments, both optional: {@code quick=true out=DIRECTORY}. The state goes below {@code out}, on that disk.
 */
public final class StateBenchmarks {

    private static final StateCodec CODEC = new StateCodec((expression, zone, dst) -> null);
    private static final String NONE = "none";
    private static final int ROUNDS = 3;

    private StateBenchmarks() {}

    public static void main(String[] args) throws Exception {
        boolean quick = List.of(args).contains("quick=true");
        String out = Stream.of(args)
                .filter(arg -> arg.startsWith("out="))
                .map(arg -> arg.substring(4))
                .findFirst()
                .orElse("target/benchmarks");
        Path root = Files.createTempDirectory(Files.createDirectories(Path.of(out)), "state");
        int firing = quick ? 20 : 1_000;
        int declared = quick ? 100 : 10_000;
        int seconds = quick ? 2 : 20;
        try {
            Path busy = fill(root.resolve("busy"), firing, Duration.ofSeconds(1));
            Path full = fill(root.resolve("full"), declared, Duration.ofHours(1));
            System.out.println("| Case | Without | With a state directory |\n|---|---|---|");
            // The compiler is at work on the writer for the first minutes.
            for (int warmUp : quick ? List.of(seconds) : List.of(seconds, 120)) {
                System.out.printf(
                        "| %,d tasks that fire each second, after %d s, share of a core | %.1f%% | %.1f%% |%n",
                        firing, warmUp, trial(NONE, firing, warmUp, seconds), trial(busy, firing, warmUp, seconds));
            }
            double[][] millis = new double[3][ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                millis[0][round] = trial(NONE, declared, 0, 0);
                millis[1][round] = trial(root.resolve("empty" + round), declared, 0, 0);
                millis[2][round] = trial(full, declared, 0, 0);
            }
            Stream.of(millis).forEach(Arrays::sort);
            String row = "| Start-up with %,d %s tasks, median of three | %.0f ms | %.0f ms |%n";
            System.out.printf(row, declared, "new", millis[0][1], millis[1][1]);
            System.out.printf(row, declared, "stored", millis[0][1], millis[2][1]);
        } finally {
            try (Stream<Path> files = Files.walk(root)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }

    /** Stores one task's real state, with a month of history, under each name. */
    private static Path fill(Path directory, int tasks, Duration period) throws IOException {
        Instant now = Instant.now();
        VirtualTime time = VirtualTime.startingAt(now.minus(period.multipliedBy(25)), ZoneOffset.UTC);
        Engine engine = engine(VirtualTimebase.behind(time.clock()));
        StateStore.Saved one;
        try (StateDirectory store = new StateDirectory(directory, CODEC)) {
            engine.keepStateIn(store);
            declare(engine, 1, period);
            time.advanceTo(now);
            one = store.load("job.run0");
            engine.shutdownNow();
        }
        TaskHistory history = new TaskHistory();
        for (Instant at = now.minus(TaskHistory.KEPT); at.isBefore(now); at = at.plusSeconds(20)) {
            long nanos = Nanos.sinceEpoch(at);
            history.add(new LogEntry.Started(nanos, nanos, false, 1_234_567));
            history.add(new LogEntry.Ended(nanos, nanos, nanos, 123_000_000, Outcome.SUCCESS, 1, false, null, null));
        }
        try (StateDirectory store = new StateDirectory(directory, CODEC)) {
            store.startOn(new SystemTimebase());
            IntStream.range(0, tasks)
                    .forEach(task -> store.commit(new Copy(
                            "job.run" + task,
                            new StateStore.Saved(one.state(), one.log(), history, false, null, false))));
        }
        return directory;
    }

    private record Copy(String name, StateStore.Saved saved) implements StateStore.Saveable {

        @Override
        public StateStore.Saved save(boolean withWholePast) {
            return saved;
        }
    }

    private static double trial(Object directory, int tasks, int warmUp, int seconds)
            throws IOException, InterruptedException {
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xms512m",
                        "-Xmx512m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        StateTrial.class.getName(),
                        directory.toString(),
                        Integer.toString(tasks),
                        Integer.toString(seconds),
                        Integer.toString(warmUp))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String figure = jvm.inputReader().readLine();
        if (jvm.waitFor() != 0) {
            throw new IllegalStateException("The trial on " + directory + " failed");
        }
        return Double.parseDouble(figure);
    }

    private static Engine engine(Timebase timebase) {
        return new Engine(Rig.settingsOf(PoolSettings.fixed(1, Thread::new), Duration.ofSeconds(1)), timebase);
    }

    private static void declare(Engine engine, int tasks, Duration period) {
        for (int task = 0; task < tasks; task++) {
            engine.schedule(new TaskSpec(
                    "job.run" + task, Schedule.fixedRate(period), period, TaskSettings.DEFAULTS, false, attempt -> {}));
        }
    }

    /** Prints the milliseconds of start-up, or given seconds, the whole process's CPU in percent after a warm-up. */
    static final class StateTrial {
        public static void main(String[] args) throws InterruptedException {
            int seconds = Integer.parseInt(args[2]);
            long start = System.nanoTime();
            Engine engine = engine(new SystemTimebase());
            StateDirectory store = args[0].equals(NONE) ? null : new StateDirectory(Path.of(args[0]), CODEC);
            if (store != null) {
                engine.keepStateIn(store);
            }
            declare(engine, Integer.parseInt(args[1]), seconds == 0 ? Duration.ofHours(1) : Duration.ofSeconds(1));
            engine.ready();
            if (store != null) {
                store.endStartUp();
            }
            System.out.println(
                    seconds == 0
                            ? (System.nanoTime() - start) / 1e6
                            : percentOfACore(Integer.parseInt(args[3]), seconds));
            Runtime.getRuntime().halt(0);
        }

        private static double percentOfACore(int warmUp, int seconds) throws InterruptedException {
            OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
            TimeUnit.SECONDS.sleep(warmUp);
            long before = system.getProcessCpuTime();
            TimeUnit.SECONDS.sleep(seconds);
            return 100.0 * (system.getProcessCpuTime() - before) / (seconds * Nanos.SECOND);
        }
    }
}
