package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.CurrentFire;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskName;
import java.time.Duration;
import java.time.Instant;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.scheduling.annotation.Scheduled;

/** The application that {@link Drill} runs as each replica. It reports what it does on its standard output. */
@ImportAutoConfiguration({
    DataSourceAutoConfiguration.class,
    LifecycleAutoConfiguration.class,
    PunctualAutoConfiguration.class
})
class DrillReplica {

    private final Hold hold = new Hold();

    public static void main(String[] arguments) {
        Node node = new Node(SpringApplication.run(DrillReplica.class, arguments));
        DrillReplica tasks = node.context().getBean(DrillReplica.class);
        PunctualTaskScheduler scheduler = node.context().getBean(PunctualTaskScheduler.class);
        System.out.println("@ready " + Instant.now());
        Jvm.obey(line -> {
            String[] order = line.split(" ");
            switch (order[0]) {
                case "health" -> System.out.println("@health " + node.health());
                case "stop" -> scheduler.stop();
                case "start" -> scheduler.start();
                case "release" -> tasks.hold.release();
                case "hold" -> node.named(order[1]).scheduleAtFixedRate(tasks::hold, Duration.ofHours(1));
                default -> node.named(order[1]).scheduleAtFixedRate(tasks::report, Duration.ofHours(1));
            }
        });
    }

    @TaskName("tick")
    @Scheduled(cron = "* * * * * *")
    void tick() {
        report();
    }

    @TaskName("quick")
    @Scheduled(fixedRate = 200)
    void quick() {
        report();
    }

    @TaskName("local")
    @Scheduled(fixedDelay = 200)
    void local() {
        report();
    }

    private void hold() {
        System.out.println("@holding " + CurrentFire.get().taskName() + " "
                + CurrentFire.get().due());
        hold.run();
        report();
    }

    private void report() {
        CurrentFire fire = CurrentFire.get();
        long start = System.nanoTime();
        System.out.println("@ran " + fire.taskName() + " " + fire.due() + " " + start + " " + System.nanoTime());
    }
}
