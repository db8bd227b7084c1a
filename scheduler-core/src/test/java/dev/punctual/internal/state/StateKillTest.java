package dev.punctual.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills a real process that does little but write, and compares what it left with what it had answered and done. */
class StateKillTest extends OnRig {

    private static final long HOUR = 3600;

    private static final Map<String, Schedule> FAST = Map.of(
            "rate", Schedule.fixedRate(Duration.ofMillis(1)), "delay", Schedule.fixedDelay(Duration.ofMillis(5)));

    /**
     * Lengthens a task's period by a second at a time, and prints each period once the action has been answered. Beside
     * it, fast tasks note their fires in files of their own.
     */
    static final class Victim {

        static final StateCodec CODEC = new StateCodec((expression, zone, dst) -> null);

        static ManagedTask declare(Engine engine) {
            Duration hour = Duration.ofSeconds(HOUR);
            engine.schedule(
                    new TaskSpec("job", Schedule.fixedRate(hour), hour, TaskSettings.DEFAULTS, false, attempt -> {}));
            return engine.task("job").orElseThrow();
        }

        static long periodOf(ManagedTask task) {
            return task.snapshot().schedule().interval() / Nanos.SECOND;
        }

        static void declareFastTasks(Engine engine, Path directory) {
            FAST.forEach((name, schedule) -> engine.schedule(new TaskSpec(
                    name, schedule, Duration.ZERO, TaskSettings.DEFAULTS, true, attempt -> {
                        try (OutputStream journal = new FileOutputStream(
                                directory.resolve(name + ".journal").toFile(), true)) {
                            journal.write((CurrentFire.get().due() + "\n").getBytes(StandardCharsets.UTF_8));
                        }
                    })));
        }

        public static void main(String[] args) {
            Engine engine =
                    new Engine(Rig.settingsOf(PoolSettings.fixed(1, Thread::new), Duration.ZERO), new SystemTimebase());
            engine.keepStateIn(new StateDirectory(Path.of(args[0]), CODEC));
            ManagedTask task = declare(engine);
            declareFastTasks(engine, Path.of(args[0]));
            engine.ready();
            // A closed pipe means that the test has gone.
            for (long period = periodOf(task) + 1; !System.out.checkError(); period++) {
                task.steer(TaskAction.reschedule("victim", Schedule.fixedRate(Duration.ofSeconds(period))));
                System.out.println(period);
            }
            System.exit(1);
        }
    }

    @TempDir
    Path directory;

    /** The fires that have been recorded as crashed, once for each crash. */
    private final Map<String, List<String>> crashes = Map.of("rate", new ArrayList<>(), "delay", new ArrayList<>());

    @Test
    @Timeout(120)
    void aFewKillsLoseNoAnsweredActionAndRepeatAFireOnlyAsACrash() throws Exception {
        kill(3);
    }

    @Test
    @Tag("soak")
    @Timeout(3600)
    void norDoHundreds() throws Exception {
        int unanswered = kill(Integer.getInteger("kills", 300));

        assertThat(unanswered)
                .as("kills that fell between the start of a write and its answer")
                .isPositive();
    }

    private int kill(int times) throws Exception {
        Random random = new Random(14);
        long stored = HOUR;
        int temporaryFiles = 0;
        int unanswered = 0;
        for (int kill = 0; kill < times; kill++) {
            // The first hundred writes replace the file, and most later ones append to it.
            long answered = runAndKill(stored, 1 + random.nextInt(200), random.nextInt(1_000_000));
            boolean leftTemporary = Files.exists(directory.resolve("job.state.tmp"));
            try (StateDirectory store = new StateDirectory(directory, Victim.CODEC)) {
                Engine engine = new Engine(rig.engine.settings(), new SystemTimebase());
                engine.keepStateIn(store);
                stored = Victim.periodOf(Victim.declare(engine));
                compareLedgersWithJournals(engine);
                store.close();
                engine.shutdownNow();
            }
            assertThat(stored).as("after kill %d", kill).isBetween(answered, answered + 1);
            assertThat(log).noneMatch(line -> line.contains("damaged"));
            temporaryFiles += leftTemporary ? 1 : 0;
            unanswered += stored > answered ? 1 : 0;
        }
        assertThat(journalOf("rate")).isNotEmpty();
        System.out.printf(
                "%d kills: %d runs, %d crashed, %d left a temporary file, %d a record cut short, %d a write not yet answered%n",
                times,
                journalOf("rate").size() + journalOf("delay").size(),
                crashes.values().stream().mapToInt(List::size).sum(),
                temporaryFiles,
                log.stream().filter(line -> line.contains("cut short")).count(),
                unanswered);
        return temporaryFiles + unanswered;
    }

    /** The engine is never made ready, so it records what the kill cut off, and runs nothing. */
    private void compareLedgersWithJournals(Engine engine) throws IOException {
        engine.onEvent((name, entry) -> {
            if (entry instanceof LogEntry.Ended ended && ended.outcome() == Outcome.CRASHED) {
                crashes.get(name).add(ended.run().due().toString());
            }
        });
        Victim.declareFastTasks(engine, directory);
        for (String name : FAST.keySet()) {
            Set<String> fires = new HashSet<>();
            List<String> repeats = new ArrayList<>();
            journalOf(name).stream().filter(due -> !fires.add(due)).forEach(repeats::add);
            crashes.get(name).forEach(repeats::remove);
            fires.addAll(crashes.get(name));

            assertThat(repeats)
                    .as("fires of %s that started again with no crash on record", name)
                    .isEmpty();
            assertThat(engine.task(name).orElseThrow().snapshot().fires().started())
                    .as(name)
                    .isEqualTo(fires.size());
        }
    }

    private List<String> journalOf(String name) throws IOException {
        Path journal = directory.resolve(name + ".journal");
        return Files.exists(journal) ? Files.readAllLines(journal) : List.of();
    }

    private long runAndKill(long stored, int writes, long thenNanos) throws Exception {
        Process victim = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:-UsePerfData",
                        "-cp",
                        locationOf(Engine.class) + java.io.File.pathSeparator + locationOf(Victim.class),
                        Victim.class.getName(),
                        directory.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (BufferedReader answers = victim.inputReader()) {
            for (int write = 1; write <= writes; write++) {
                assertThat(answers.readLine()).isEqualTo(Long.toString(stored + write));
                if (write == 1) {
                    assertThatIllegalStateException()
                            .isThrownBy(() -> new StateDirectory(directory, Victim.CODEC))
                            .withMessageContaining("in use by process " + victim.pid());
                }
            }
            LockSupport.parkNanos(thenNanos);
            victim.toHandle().destroyForcibly(); // Unlike the process's own method, this leaves its output open.
            victim.waitFor();
            return stored + writes + answers.lines().count();
        } finally {
            victim.destroyForcibly();
        }
    }

    private static Path locationOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
