package dev.punctual.spring.internal.cluster.claim;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** A main class of the tests in a process of its own, which takes orders and answers in lines. */
final class Jvm implements AutoCloseable {

    private final Process process;
    private final PrintStream orders;
    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    /**
     * Starts the process.
     *
     * @param launcher what stands before the class path: {@link #java()}, with options or in a wrapper
     */
    Jvm(List<String> launcher, Class<?> main, List<String> arguments, Consumer<String> listener) {
        this(launcher, System.getProperty("java.class.path"), main, arguments, listener);
    }

    Jvm(List<String> launcher, String classPath, Class<?> main, List<String> arguments, Consumer<String> listener) {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(List.of("-cp", classPath, main.getName()));
        command.addAll(arguments);
        process = start(new ProcessBuilder(command).redirectErrorStream(true));
        orders = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
        Thread reader = new Thread(() -> process.inputReader().lines().forEach(listener.andThen(lines::add)));
        reader.setDaemon(true);
        reader.start();
    }

    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** Runs a command to its end, fails unless it succeeds, and returns the first line that it printed. */
    static String command(String... command) {
        Process process = start(new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT));
        String printed = process.inputReader().lines().findFirst().orElse("");
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException("Failed: " + String.join(" ", command));
        }
        return printed;
    }

    /** For the process itself: takes orders until the test has gone, and then ends, so that none is left behind. */
    static void obey(Consumer<String> order) {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .forEach(order);
        Runtime.getRuntime().halt(1);
    }

    void order(String line) {
        orders.println(line);
    }

    /** Returns the lines so far that contain the text. */
    List<String> said(String text) {
        return lines.stream().filter(line -> line.contains(text)).toList();
    }

    boolean hasSaid(String text) {
        return !said(text).isEmpty();
    }

    void signal(String name) {
        command("bash", "-c", "kill -" + name + " " + process.pid());
    }

    boolean isAlive() {
        return process.isAlive();
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    private static Process start(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
