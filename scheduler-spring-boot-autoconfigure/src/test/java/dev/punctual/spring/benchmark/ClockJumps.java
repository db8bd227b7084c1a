package dev.punctual.spring.benchmark;

import dev.punctual.VirtualTime;
import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.support.CronTrigger;

/** The three jobs that cover a long time at once, each timed cold, as a user meets it. */
final class ClockJumps {

    private final VirtualTime time = VirtualTime.create();
    private final ConfigurableApplicationContext context = MeteredApplication.on("punctual")
            .properties("scheduling.defaults.expected-duration=200ms")
            .initializers(
                    beans -> beans.getBeanFactory().registerSingleton("timebase", VirtualTimebase.behind(time.clock())))
            .run();
    private final PunctualTaskScheduler scheduler = context.getBean(PunctualTaskScheduler.class);
    private final TaskControl tasks = context.getBean(TaskControl.class);

    public static void main(String[] args) {
        new ClockJumps().forecast();
        new ClockJumps().freeze();
        new ClockJumps().year();
    }

    private void forecast() {
        add("every-second", "* * * * * *");
        for (int task = 1; task < 100; task++) {
            add("task" + task, task % 20 + " * * * * *");
        }
        measure("forecast of 100 tasks over 24 h, one a second and 99 a minute, ms", 86_400 + 99 * 1_440, () -> {
            return Forecaster.forecast(context.getBean(EngineAccess.class).engine(), Duration.ofDays(1), null)
                    .tasks()
                    .stream()
                    .mapToLong(task -> task.fires().due())
                    .sum();
        });
    }

    private void freeze() {
        add("task", "* * * * * *");
        measure("a per-second cron settled after a month's freeze, ms", 1_000_000, () -> {
            time.stepWallClock(Duration.ofDays(30));
            return tasks.status("task").fires().missed();
        });
    }

    private void year() {
        add("task", "0 * * * * *");
        measure("a virtual year of a per-minute cron, ms", 365 * 1_440, () -> {
            time.advance(Duration.ofDays(365));
            return tasks.status("task").fires().started();
        });
    }

    private void add(String name, String cron) {
        scheduler.named(name).schedule(() -> {}, new CronTrigger(cron));
    }

    private void measure(String label, long expectedFires, LongSupplier job) {
        long began = System.nanoTime();
        long fires = job.getAsLong();
        BootBenchmarks.report(label, (System.nanoTime() - began) / 1e6);
        context.close();
        if (fires != expectedFires) {
            throw new IllegalStateException(label + ": " + fires + " fires, not " + expectedFires);
        }
    }
}
