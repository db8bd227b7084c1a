package dev.punctual.benchmark;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** One row on one subject, in a JVM of its own. It prints each figure on a line for {@link Benchmarks} to read. */
record Trial(Subject subject, boolean quick) {

    static final String FIGURE_PREFIX = "figure ";

    public static void main(String[] args) {
        int status = 1;
        try {
            Row.valueOf(args[0]).measure(new Trial(Subject.valueOf(args[1]), Boolean.parseBoolean(args[2])));
            status = 0;
        } catch (Throwable failure) {
            failure.printStackTrace();
        } finally {
            // The subject's threads would keep the JVM alive.
            System.exit(status);
        }
    }

    /** Returns the CPU time of every thread, the collector's and the compiler's too. */
    static long processCpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    /** Returns how long to measure: this long, or half of it in a quick run. */
    int scaled(int amount) {
        return quick ? amount / 2 : amount;
    }

    void report(Figure figure, double value) {
        System.out.println(FIGURE_PREFIX + figure + " " + value);
    }
}
