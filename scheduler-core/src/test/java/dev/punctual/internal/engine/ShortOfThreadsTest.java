package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Waits;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Starvation with no long run to blame. */
class ShortOfThreadsTest extends OnRig {

    @Test
    void firesLostWhileNoThreadCanBeMadeAreStarvedAndTheLogSaysWhy() {
        AtomicBoolean refuses = new AtomicBoolean(true);
        rig.close();
        ThreadFactory threads = body -> {
            if (refuses.get()) {
                throw new OutOfMemoryError("expected: unable to create native thread");
            }
            return new Thread(body);
        };
        rig = new Rig(PoolSettings.fixed(2, threads), Duration.ofSeconds(1));
        rig.add("heartbeat", cron(1), taking(0));
        rig.advance(10);
        refuses.set(false);
        rig.advance(10);

        FireCounts fires = rig.snapshot("heartbeat").fires();
        assertThat(fires.missed(MissReason.STARVED)).isEqualTo(10).isEqualTo(fires.missed());
        assertThat(fires.started()).isEqualTo(10);
        assertThat(log)
                .filteredOn(line -> line.startsWith("Could not start a thread"))
                .hasSize(1);
    }

    @Test
    void aRateOfOneMicrosecondIsNamedForStarvingACron() {
        PoolSettings one = PoolSettings.fixed(1, Thread::new);
        Duration soon = Duration.ofMillis(50);
        Timebase timebase = new SystemTimebase();
        Engine engine = new Engine(
                new EngineSettings(one, Map.of(), Thread::new, name -> Thread::new, soon, Duration.ofSeconds(1)),
                timebase);
        Work tenMicroseconds = attempt -> {
            long end = timebase.nanoTime() + 10_000;
            while (timebase.nanoTime() < end) {
                Thread.onSpinWait();
            }
        };
        try {
            engine.schedule(
                    new TaskSpec("cron", cron(1), Duration.ofMillis(200), TaskSettings.DEFAULTS, false, attempt -> {}));
            engine.schedule(new TaskSpec(
                    "fast",
                    Schedule.fixedRate(Duration.ofNanos(1_000)),
                    Duration.ZERO,
                    TaskSettings.DEFAULTS,
                    false,
                    tenMicroseconds));

            Waits.until(
                    "the warning is logged",
                    () -> log.stream().anyMatch(line -> line.startsWith("Task 'cron'") && line.contains("'fast'")));
        } finally {
            engine.shutdownNow();
        }
    }
}
