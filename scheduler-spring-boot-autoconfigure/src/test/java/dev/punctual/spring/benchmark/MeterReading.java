package dev.punctual.spring.benchmark;

import io.micrometer.core.instrument.Measurement;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;

/** Reads the scheduler's meters with no task pending, and then with 200,000. */
final class MeterReading {

    private static final int PENDING = BootBenchmarks.scaled(200_000);
    private static final long MEASURE_NANOS = BootBenchmarks.scaled(2_000) * 1_000_000L;

    private MeterReading() {}

    public static void main(String[] args) {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).run()) {
            TaskScheduler scheduler = context.getBean(TaskScheduler.class);
            MeterRegistry registry = context.getBean(MeterRegistry.class);
            Instant later = Instant.now().plusSeconds(3_600);
            // Meters that the first task brings are read in both figures.
            scheduler.schedule(() -> {}, later).cancel(false);
            nanosForOneReading(registry);
            double withNone = nanosForOneReading(registry);
            for (int task = 0; task < PENDING; task++) {
                scheduler.schedule(() -> {}, later.plusMillis(task));
            }
            double withMany = nanosForOneReading(registry);
            BootBenchmarks.report("reading the meters with none pending, ns", withNone);
            BootBenchmarks.report("reading the meters with 200,000 pending, ns", withMany);
            BootBenchmarks.report("the second over the first", withMany / withNone);
        }
    }

    private static double nanosForOneReading(MeterRegistry registry) {
        List<Meter> meters = registry.getMeters().stream()
                .filter(meter -> meter.getId().getName().matches("(scheduling|executor)\\..*"))
                .toList();
        long readings = 0;
        long values = 0;
        long began = System.nanoTime();
        while (System.nanoTime() - began < MEASURE_NANOS) {
            for (Meter meter : meters) {
                for (Measurement measurement : meter.measure()) {
                    values += Double.isNaN(measurement.getValue()) ? 0 : 1;
                }
            }
            readings++;
        }
        if (values == 0) {
            throw new IllegalStateException("No meter of the scheduler gave a value");
        }
        return (System.nanoTime() - began) / (double) readings;
    }
}
