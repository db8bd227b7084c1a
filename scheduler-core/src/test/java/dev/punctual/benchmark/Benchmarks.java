package dev.punctual.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Runs each row on each subject in a fresh JVM, round after round, and writes a table and a chart.
 *
 * <p>Arguments, all optional: {@code rows=churn,firing subjects=punctual,jdk rounds=3 quick=true out=DIRECTORY}. JMH
 * times the calling thread, which would make work handed to a timer's own thread look free, so it is not used.
 */
public final class Benchmarks {

    private static final Map<String, String> DEFAULTS =
            Map.of("rows", "", "subjects", "", "rounds", "3", "quick", "false", "out", "target/benchmarks");

    private final Map<String, String> options = new HashMap<>(DEFAULTS);
    private final Results results = new Results();

    private Benchmarks(String[] args) {
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            if (pair.length != 2 || options.replace(pair[0], pair[1]) == null) {
                throw new IllegalArgumentException("'" + arg + "' is not NAME=VALUE for one of " + DEFAULTS.keySet());
            }
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (Runtime.version().feature() < 25) {
            throw new IllegalStateException("ForkJoinPool schedules only on Java 25 and later: set JAVA_HOME");
        }
        new Benchmarks(args).run();
    }

    private void run() throws IOException, InterruptedException {
        List<Subject> wanted = chosen("subjects", Subject.class);
        for (int round = 0; round < Integer.parseInt(options.get("rounds")); round++) {
            for (Row row : chosen("rows", Row.class)) {
                List<Subject> subjects = new ArrayList<>(row.subjects);
                subjects.retainAll(wanted);
                Collections.rotate(subjects, round);
                for (Subject subject : subjects) {
                    runTrial(row, subject);
                }
            }
        }
        Path out = Files.createDirectories(Path.of(options.get("out")));
        Files.writeString(out.resolve("results.md"), results.table());
        Files.writeString(out.resolve("performance.svg"), Chart.of(results));
        System.out.println(results.table());
    }

    private void runTrial(Row row, Subject subject) throws IOException, InterruptedException {
        System.err.println(row + ": " + subject.title);
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseG1GC",
                        "-XX:+AlwaysPreTouch",
                        "-Xms" + row.heap(),
                        "-Xmx" + row.heap(),
                        "--sun-misc-unsafe-memory-access=allow",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Trial.class.getName(),
                        row.name(),
                        subject.name(),
                        options.get("quick"))
                .redirectErrorStream(true)
                .start();
        String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
        if (jvm.waitFor() != 0) {
            throw new IllegalStateException(row + " failed on " + subject.title + ":\n" + output);
        }
        output.lines()
                .filter(line -> line.startsWith(Trial.FIGURE_PREFIX))
                .map(line -> line.split(" ", -1))
                .forEach(words -> results.add(Figure.valueOf(words[1]), subject, Double.parseDouble(words[2])));
    }

    private <E extends Enum<E>> List<E> chosen(String option, Class<E> type) {
        String names = options.get(option).toUpperCase(Locale.ROOT);
        return names.isEmpty()
                ? List.of(type.getEnumConstants())
                : Arrays.stream(names.split(","))
                        .map(name -> Enum.valueOf(type, name))
                        .toList();
    }
}
