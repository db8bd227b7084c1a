package dev.punctual.spring.released;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import java.io.IOException;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.springframework.scheduling.annotation.Scheduled;

/** The tasks in the fixtures. A changed declaration would count as a deploy, so add tasks and change none. */
class Jobs {

    private static final String YEARLY = "0 0 0 1 1 *";

    record Run(String task, Instant due) {}

    final Queue<Run> runs = new ConcurrentLinkedQueue<>();
    final Semaphore blockerMayEnd = new Semaphore(0);

    /** Whether "killed" and the replays of "replayed" stay until the process dies. */
    private final boolean hangs;

    Jobs(boolean hangs) {
        this.hangs = hangs;
    }

    /** The capital letter gives its state file a hashed name. */
    @TaskName("reportJob.nightly")
    @Scheduled(cron = "0 0 2 * * *", zone = "Europe/Berlin")
    void nightly() {
        note();
    }

    @TaskName("rate")
    @TaskOptions(misfire = "catch-up", catchUpLimit = "2")
    @Scheduled(fixedRate = 6, timeUnit = HOURS)
    void rate() {
        note();
    }

    @TaskName("delay")
    @Scheduled(fixedDelay = 6, timeUnit = HOURS)
    void delay() {
        note();
    }

    @TaskName("once")
    @Scheduled(initialDelay = 1)
    void once() {
        note();
    }

    @TaskName("paused")
    @Scheduled(cron = "0 0 * * * *", zone = "UTC")
    void paused() {
        note();
    }

    @TaskName("steered")
    @TaskOptions(jitter = "5s", onCrash = "abandon", dst = "spring", misfire = "drop", grace = "1m")
    @Scheduled(cron = YEARLY, zone = "America/New_York")
    void steered() {
        note();
    }

    @TaskName("failing")
    @TaskOptions(retryMaxAttempts = "3", retryBackoff = "10ms")
    @Scheduled(fixedDelay = 365, timeUnit = DAYS)
    void failing() {
        note();
        throw new IllegalStateException(
                "Zürich said:\n\t100% \"no\" ~ \\ 日本", new IOException("disk full", new ArithmeticException()));
    }

    @TaskName("retrying")
    @TaskOptions(retryMaxAttempts = "2", retryBackoff = "1d")
    @Scheduled(initialDelay = 3, fixedRate = 365, timeUnit = DAYS)
    void retrying() {
        note();
        if (hangs) {
            throw new IllegalArgumentException();
        }
    }

    @TaskName("slow")
    @TaskOptions(timeout = "100ms")
    @Scheduled(cron = YEARLY, zone = "UTC")
    void slow() throws InterruptedException {
        note();
        new CountDownLatch(1).await();
    }

    @TaskName("blocker")
    @TaskOptions(pool = "narrow")
    @Scheduled(cron = "-")
    void blocker() throws InterruptedException {
        note();
        blockerMayEnd.acquire();
    }

    @TaskName("starved")
    @TaskOptions(pool = "narrow")
    @Scheduled(cron = "* * * * * *", zone = "UTC")
    void starved() {
        note();
    }

    @TaskName("killed")
    @Scheduled(initialDelay = 3, fixedRate = 365, timeUnit = DAYS)
    void killed() throws InterruptedException {
        note();
        if (hangs) {
            new CountDownLatch(1).await();
        }
    }

    @TaskName("replayed")
    @Scheduled(cron = "0 0 3 * * *", zone = "UTC")
    void replayed() throws InterruptedException {
        note();
        if (hangs && CurrentFire.get().manual()) {
            new CountDownLatch(1).await();
        }
    }

    @TaskName("disabled")
    @TaskOptions(enabled = "false")
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    void disabled() {
        note();
    }

    @KeyedTask("digest")
    public void digest(String key) {
        note();
        if (key.equals("paused")) {
            throw new UnsupportedOperationException("no mailbox");
        }
    }

    private void note() {
        runs.add(new Run(CurrentFire.get().taskName(), CurrentFire.get().due()));
    }
}
