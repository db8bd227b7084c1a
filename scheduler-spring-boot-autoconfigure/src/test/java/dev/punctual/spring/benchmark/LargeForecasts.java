package dev.punctual.spring.benchmark;

import dev.punctual.VirtualTime;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import java.time.Duration;
import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.support.CronTrigger;

/** Times one large forecast through {@link TaskControl}, cold, as a user meets it. The argument names the tasks. */
final class LargeForecasts {

    static final List<String> MONTHS = List.of("mixed", "per-minute", "fixed-delay");
    static final List<String> CROWDS = List.of("10000-per-minute", "100000-daily");

    private static final Duration POLL = Duration.ofMillis(500);

    private LargeForecasts() {}

    public static void main(String[] args) {
        boolean isMonth = MONTHS.contains(args[0]);
        VirtualTimebase standingStill =
                VirtualTimebase.behind(VirtualTime.create().clock());
        try (ConfigurableApplicationContext context = MeteredApplication.on("punctual")
                .properties(
                        "scheduling.defaults.expected-duration=200ms", "scheduling.tasks.poller.expected-duration=20ms")
                .initializers(beans -> beans.getBeanFactory().registerSingleton("timebase", standingStill))
                .run()) {
            addTasks(args[0], context.getBean(PunctualTaskScheduler.class));
            String label = isMonth ? "31 days with a 500 ms poller among 100 tasks" : "24 hours";
            long began = System.nanoTime();
            try {
                context.getBean(TaskControl.class).forecast(Duration.ofDays(isMonth ? 31 : 1));
                label += ", answered, ms";
            } catch (IllegalArgumentException tooLarge) {
                label += ", REFUSED, ms";
            }
            BootBenchmarks.report(label, (System.nanoTime() - began) / 1e6);
        }
    }

    private static void addTasks(String kind, PunctualTaskScheduler scheduler) {
        switch (kind) {
            case "mixed", "per-minute" -> scheduler.named("poller").scheduleAtFixedRate(() -> {}, POLL);
            case "fixed-delay" -> scheduler.named("poller").scheduleWithFixedDelay(() -> {}, POLL);
            default -> {}
        }
        int crons = MONTHS.contains(kind) ? 99 : BootBenchmarks.scaled(Integer.parseInt(kind.split("-", 2)[0]));
        for (int task = 0; task < crons; task++) {
            scheduler.named("task" + task).schedule(() -> {}, new CronTrigger(cron(kind, task)));
        }
    }

    private static String cron(String kind, int task) {
        List<String> mixed = List.of(
                "%d * * * * *", "%d */5 * * * *", "%d %d * * * *", "%d %d %d * * *", "%d */15 9-17 * * MON-FRI");
        int pattern = kind.endsWith("per-minute") ? 0 : kind.endsWith("daily") ? 3 : task % mixed.size();
        return mixed.get(pattern).formatted(task % 60, task * 7 % 59, task % 23);
    }
}
