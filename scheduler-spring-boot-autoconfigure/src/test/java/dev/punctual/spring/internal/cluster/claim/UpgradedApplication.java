package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with a task and keys that uses only the released API, and so runs on the release and on this code. */
@ImportAutoConfiguration({DataSourceAutoConfiguration.class, PunctualAutoConfiguration.class})
class UpgradedApplication {

    static final Duration TASK_PERIOD = Duration.ofMillis(200);
    static final Duration KEY_PERIOD = Duration.ofSeconds(1);

    /** Takes orders of the form "action name", and answers each with the name's state. */
    public static void main(String[] arguments) {
        ConfigurableApplicationContext context = SpringApplication.run(UpgradedApplication.class, arguments);
        TaskControl tasks = context.getBean(TaskControl.class);
        KeyedSchedules keys = context.getBean(KeyedSchedules.class);
        TransactionTemplate transaction =
                new TransactionTemplate(new DataSourceTransactionManager(context.getBean(DataSource.class)));
        System.out.println("@ready "
                + TaskControl.class.getProtectionDomain().getCodeSource().getLocation());
        Jvm.obey(line -> {
            String[] order = line.split(" ");
            String key = order[1].replace("mail.", "");
            switch (order[0]) {
                case "once" ->
                    transaction.executeWithoutResult(
                            status -> keys.putOnce("mail", key, Instant.now().plusMillis(300)));
                case "often" -> keys.putFixedRate("mail", key, KEY_PERIOD);
                case "yearly" -> keys.putCron("mail", key, "0 0 0 29 2 *", "UTC");
                case "many" ->
                    transaction.executeWithoutResult(status -> IntStream.range(0, Integer.parseInt(key))
                            .forEach(index ->
                                    keys.putCron("mail", "many" + (1_000_000 + index), "0 0 0 29 2 *", "UTC")));
                case "remove" -> keys.remove("mail", key);
                case "pause" -> tasks.pause(order[1]);
                case "close" -> context.close();
                default -> {}
            }
            System.out.println("@state "
                    + (order[0].equals("state")
                            ? tasks.find(order[1])
                                    .map(task -> task.state().name())
                                    .orElse("GONE")
                            : ""));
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
                "--scheduling.pool.size=2",
                "--scheduling.defaults.scope=cluster",
                "--scheduling.defaults.misfire=catch-up");
    }

    @TaskName("quick")
    @Scheduled(fixedRate = 200)
    void quick() {
        report();
    }

    @KeyedTask("mail")
    public void mail(String key) {
        report();
    }

    private static void report() {
        System.out.println(
                "@ran " + CurrentFire.get().taskName() + " " + CurrentFire.get().due());
    }
}
