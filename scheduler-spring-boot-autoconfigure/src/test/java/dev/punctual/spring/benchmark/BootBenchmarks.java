package dev.punctual.spring.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Measures Punctual inside Boot, beside stock Spring and Quartz where they have the feature. Each figure is the median over fresh
 * JVMs, with the subjects interleaved. Arguments name the rows to run; none runs all. The system property
 * {@code forks} sets the number of JVMs for each subject, {@code without=quartz,stock} leaves subjects out, and {@code smoke=true} shrinks the timer rows to a size that
 * shows only that they work.
 */
public final class BootBenchmarks {

    private static final String FIGURE = "figure\t";

    private static final boolean SMOKE = Boolean.getBoolean("smoke");

    private static final List<String> WITH_QUARTZ = List.of("stock", "punctual", "quartz");

    private record Row(Class<?> main, List<String> subjects, int forks) {

        List<String> chosenSubjects() {
            List<String> leftOut = List.of(System.getProperty("without", "").split(","));
            return subjects.stream()
                    .filter(subject -> !leftOut.contains(subject))
                    .toList();
        }
    }

    private BootBenchmarks() {}

    public static void main(String[] args) throws Exception {
        Map<String, Row> rows = new LinkedHashMap<>();
        rows.put("burst", new Row(CronBurst.class, WITH_QUARTZ, 9));
        rows.put("start-up", new Row(StartUp.class, WITH_QUARTZ, 9));
        rows.put("one-time", new Row(OneTimeTasks.class, WITH_QUARTZ, 3));
        rows.put("fixed-rate", new Row(FixedRateTasks.class, WITH_QUARTZ, 3));
        rows.put("watching", new Row(WatchedRuns.class, List.of("stock", "punctual"), 3));
        rows.put("meters", new Row(MeterReading.class, List.of("stock", "punctual"), 3));
        rows.put("forecast", new Row(LargeForecasts.class, LargeForecasts.MONTHS, 3));
        rows.put("forecast-crowds", new Row(LargeForecasts.class, LargeForecasts.CROWDS, 1));
        rows.put("orders", new Row(OneTimeKeys.class, List.of("punctual"), 1));
        rows.put("jumps", new Row(ClockJumps.class, List.of("punctual"), 3));
        for (String name : args.length == 0 ? rows.keySet() : List.of(args)) {
            Row row = rows.get(name);
            if (row == null) {
                throw new IllegalArgumentException("No row '" + name + "'; the rows are " + rows.keySet());
            }
            measure(row);
        }
    }

    /** Hands a figure from a forked JVM to this one. */
    static void report(String label, double value) {
        System.out.println(FIGURE + label + "\t" + value);
    }

    static int scaled(int amount) {
        return SMOKE ? Math.max(1, amount / 100) : amount;
    }

    /** Returns the CPU time of every thread, the collector's and the compiler's too. */
    static long processCpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    private static void measure(Row row) throws IOException, InterruptedException {
        Map<String, List<Double>> figures = new LinkedHashMap<>();
        for (int fork = 0; fork < Integer.getInteger("forks", row.forks()); fork++) {
            for (String subject : row.chosenSubjects()) {
                for (String line : fork(row.main(), subject)) {
                    String[] fields = line.split("\t");
                    figures.computeIfAbsent(subject + ": " + fields[1], label -> new ArrayList<>())
                            .add(Double.parseDouble(fields[2]));
                }
            }
        }
        figures.forEach((label, values) -> System.out.printf(
                "%-75s %9.1f  (%s)%n",
                label, median(values), values.stream().map("%.1f"::formatted).collect(Collectors.joining(", "))));
    }

    /** Leaves out the test libraries that would configure themselves into the application. */
    private static String classPath() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.matches(".*spring-(boot-health|integration|cloud|security).*"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static List<String> fork(Class<?> main, String subject) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java,
                        "-XX:+UseG1GC",
                        "-XX:+AlwaysPreTouch",
                        "-Xms1g",
                        "-Xmx1g",
                        "-Dsmoke=" + SMOKE,
                        "-cp",
                        classPath(),
                        main.getName(),
                        subject)
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IllegalStateException(main.getSimpleName() + " failed:\n" + output);
        }
        return output.lines().filter(line -> line.startsWith(FIGURE)).toList();
    }
}
