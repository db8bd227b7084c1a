package dev.punctual.spring.internal.cluster.claim;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.punctual.CurrentFire;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;

/** An application that uses only the released API, so that it runs on the latest release and on this code alike. */
@ImportAutoConfiguration({DataSourceAutoConfiguration.class, PunctualAutoConfiguration.class})
class ReleasedApplication {

    static final ObjectMapper JSON = new ObjectMapper()
            .findAndRegisterModules()
            .disable(
                    SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS);

    /** Whether the run of "killed" stays until the process dies. */
    private static volatile boolean hangs;

    /** Takes orders of the form "action task", and answers each with the task's status. */
    public static void main(String[] arguments) {
        ConfigurableApplicationContext context = SpringApplication.run(ReleasedApplication.class, arguments);
        TaskControl tasks = context.getBean(TaskControl.class);
        System.out.println("@ready "
                + TaskControl.class.getProtectionDomain().getCodeSource().getLocation());
        Jvm.obey(line -> {
            String[] order = line.split(" ");
            switch (order[0]) {
                case "pause" -> tasks.pause(order[1]);
                case "resume" -> tasks.resume(order[1]);
                case "run" -> tasks.run(order[1]);
                case "reschedule" -> tasks.rescheduleWithCron(order[1], "0 30 4 29 2 *", ZoneId.of("Asia/Tokyo"));
                case "hang" -> {
                    hangs = true;
                    tasks.run(order[1]);
                }
                case "stop" -> context.getBean(PunctualTaskScheduler.class).stop();
                case "start" -> context.getBean(PunctualTaskScheduler.class).start();
                default -> {}
            }
            try {
                System.out.println("@status " + JSON.writeValueAsString(tasks.status(order[1])));
            } catch (JsonProcessingException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }

    static List<String> settings(String url) {
        return List.of(
                "--spring.main.web-application-type=none",
                "--spring.main.banner-mode=off",
                "--spring.config.name=none",
                "--spring.application.name=shop",
                "--spring.datasource.url=" + url,
                "--spring.datasource.hikari.maximum-pool-size=4",
                "--scheduling.cluster.initialize-schema=always",
                "--scheduling.pool.size=4",
                "--scheduling.defaults.scope=cluster",
                "--scheduling.tasks.quick.misfire=catch-up",
                "--scheduling.tasks.retrying.retry.max-attempts=3",
                "--scheduling.tasks.retrying.retry.backoff=10000d",
                "--scheduling.tasks.overrun.misfire=drop",
                "--scheduling.tasks.overrun.grace=20ms",
                "--scheduling.tasks.overrun.timeout=300ms",
                "--scheduling.tasks.rescheduled.jitter=5s",
                "--scheduling.tasks.rescheduled.on-crash=abandon",
                "--scheduling.tasks.disabled.enabled=false");
    }

    @TaskName("quick")
    @Scheduled(fixedRate = 200)
    void quick() {
        System.out.println("@ran " + CurrentFire.get().due());
    }

    @TaskName("overrun")
    @Scheduled(fixedRate = 100)
    void overrun() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    @TaskName("failing")
    @Scheduled(fixedDelay = 10_000, timeUnit = TimeUnit.DAYS)
    void failing() {
        throw new IllegalStateException("Zürich said:\n\t100% \"no\" \\ 日本");
    }

    @TaskName("retrying")
    @Scheduled(fixedRate = 10_000, timeUnit = TimeUnit.DAYS)
    void retrying() {
        throw new IllegalArgumentException();
    }

    @TaskName("rescheduled")
    @Scheduled(cron = "0 0 2 * * *", zone = "Europe/Berlin")
    void rescheduled() {}

    @TaskName("once")
    @Scheduled(initialDelay = 1)
    void once() {}

    @TaskName("disabled")
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    void disabled() {}

    @TaskName("unscheduled")
    @Scheduled(cron = "-")
    void unscheduled() {}

    @TaskName("killed")
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    void killed() throws InterruptedException {
        if (hangs) {
            new CountDownLatch(1).await();
        }
    }
}
