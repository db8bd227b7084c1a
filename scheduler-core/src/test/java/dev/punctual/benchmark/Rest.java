package dev.punctual.benchmark;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** What a million far timers cost while nothing happens: heap, and wake-ups as Linux counts them. */
final class Rest {

    private static final int TIMERS = 1_000_000;
    private static final int SETTLING_MILLIS = 200;
    private static final int WATCHED_MILLIS = 1_000;

    private Rest() {}

    static void measure(Trial trial) throws IOException, InterruptedException {
        Object[] handles = new Object[TIMERS];
        Set<String> jvmThreads = sleepsByThread().keySet();
        Timer timer = trial.subject().create();
        timer.digest();
        long empty = liveHeap();
        Churn pending = new Churn(timer, handles, 1);
        timer.digest();
        trial.report(Figure.BYTES, (liveHeap() - empty) / (double) TIMERS);

        Thread.sleep(SETTLING_MILLIS);
        Map<String, Long> before = sleepsByThread();
        Thread.sleep(WATCHED_MILLIS);
        Map<String, Long> after = sleepsByThread();
        after.keySet().removeAll(jvmThreads);
        after.replaceAll((thread, sleeps) -> sleeps - before.getOrDefault(thread, 0L));
        long wakeUps = after.values().stream().mapToLong(Long::longValue).sum();
        trial.report(Figure.WAKE_UPS, wakeUps * 1_000.0 / WATCHED_MILLIS);
        Reference.reachabilityFence(pending);
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** Leaves out the collector's and compiler's threads, which come and go. */
    private static Map<String, Long> sleepsByThread() throws IOException {
        Map<String, Long> sleeps = new HashMap<>();
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                String status = Files.readString(Path.of(thread.getPath(), "status"));
                if (!status.matches("(?s)Name:\\s+(GC|G1|C1|C2) .*")) {
                    String count = status.replaceFirst("(?s).*\\nvoluntary_ctxt_switches:\\s+(\\d+).*", "$1");
                    sleeps.put(thread.getName(), Long.parseLong(count));
                }
            } catch (NoSuchFileException ended) {
                // It has no more wake-ups to count.
            }
        }
        return sleeps;
    }
}
