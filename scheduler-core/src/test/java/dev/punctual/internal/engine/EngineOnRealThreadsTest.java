package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.seconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Waits;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.SystemTimebase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EngineOnRealThreadsTest {

    private static final int TASKS = 8;
    private static final int RUNS = 3_000;

    @Test
    void underRandomSteeringNoTaskOverlapsItselfAndEverySnapshotBalances() throws Exception {
        Engine engine =
                new Engine(Rig.settingsOf(PoolSettings.fixed(4, Thread::new), seconds(1)), new SystemTimebase());
        AtomicInteger overlaps = new AtomicInteger();
        CountDownLatch enoughRuns = new CountDownLatch(RUNS);
        AtomicInteger calls = new AtomicInteger();
        for (int index = 0; index < TASKS; index++) {
            AtomicBoolean running = new AtomicBoolean();
            Tuning tuning = new Tuning()
                    .retry(1 + index % 2, 0)
                    .misfire(Misfire.values()[index % 3])
                    .catchUpLimit(3);
            Schedule schedule = index < 4 ? Schedule.fixedRate(Duration.ofNanos(200_000)) : trigger(overlaps);
            engine.schedule(new TaskSpec("task" + index, schedule, Duration.ZERO, tuning.build(), false, attempt -> {
                overlaps.addAndGet(running.getAndSet(true) ? 1 : 0);
                calls.incrementAndGet();
                Thread.yield();
                running.set(false);
                enoughRuns.countDown();
                if (enoughRuns.getCount() % 3 == 1) {
                    attempt.failed(new IllegalStateException());
                }
            }));
        }

        Random random = new Random(7);
        Waits.until("enough runs", () -> {
            ManagedTask task = engine.task("task" + random.nextInt(TASKS)).orElseThrow();
            steer(engine, task, random);
            FireCounts fires = task.snapshot().fires();
            assertThat(fires.due()).isEqualTo(fires.started() + fires.missed() + fires.skipped() + fires.waiting());
            assertThat(task.snapshot().state()).isNotEqualTo(State.FINISHED);
            return enoughRuns.getCount() == 0;
        });
        engine.shutdown(false, false);

        assertThat(engine.awaitTermination(seconds(Waits.PATIENCE_SECONDS))).isTrue();
        assertThat(overlaps).hasValue(0);
        List<TaskSnapshot> ends =
                engine.tasks().stream().map(ManagedTask::snapshot).toList();
        assertThat(ends)
                .allMatch(end -> end.state() == State.FINISHED && end.fires().waiting() == 0);
        assertThat(ends.stream()
                        .mapToLong(end -> end.fires().started() + end.manualRuns() + end.retries())
                        .sum())
                .isEqualTo(calls.get());
    }

    @Test
    void whileMembersArePausedAndChangeGroupNoLimitIsPassedAndNoPlaceIsLost() throws Exception {
        Engine engine =
                new Engine(Rig.settingsOf(PoolSettings.fixed(4, Thread::new), seconds(1)), new SystemTimebase());
        AtomicInteger inLedger = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        AtomicIntegerArray runs = new AtomicIntegerArray(TASKS);
        Schedule often = Schedule.fixedDelay(Duration.ofNanos(50_000));
        TaskSettings ledger = new Tuning().group("ledger", 1).build();
        TaskSettings mail = new Tuning().group("mail", 1).build();
        int staying = TASKS / 2;
        IntStream.range(0, TASKS)
                .forEach(index ->
                        engine.schedule(new TaskSpec("task" + index, often, Duration.ZERO, ledger, false, attempt -> {
                            if (index < staying) {
                                overlaps.addAndGet(inLedger.getAndIncrement());
                                Thread.yield();
                                inLedger.decrementAndGet();
                            }
                            runs.incrementAndGet(index);
                        })));

        Random random = new Random(7);
        Waits.until("enough runs", () -> {
            TaskSettings group = random.nextBoolean() ? ledger : mail;
            engine.task("task" + random.nextInt(staying, TASKS)).orElseThrow().redeclare(before -> before.with(group));
            engine.fleet().steerAll(TaskAction.of(TaskAction.Kind.PAUSE, "ann"));
            engine.fleet().steerAll(TaskAction.of(TaskAction.Kind.RESUME, "ann"));
            return IntStream.range(0, TASKS).map(runs::get).sum() > RUNS;
        });
        IntStream.range(0, TASKS).forEach(index -> runs.set(index, 0));
        Waits.until(
                "every member to run again", () -> IntStream.range(0, TASKS).allMatch(index -> runs.get(index) > 2));
        engine.shutdown(false, false);

        assertThat(engine.awaitTermination(seconds(Waits.PATIENCE_SECONDS))).isTrue();
        assertThat(overlaps).hasValue(0);
        assertThat(engine.fleet().groups())
                .allMatch(group -> group.holders().isEmpty() && group.waiting().isEmpty());
    }

    /** Returns a trigger that counts it as an overlap when two threads are inside it. */
    private static Schedule trigger(AtomicInteger overlaps) {
        AtomicBoolean inside = new AtomicBoolean();
        return Schedule.custom("soon", Instant.now(), (due, start, end) -> {
            overlaps.addAndGet(inside.getAndSet(true) ? 1 : 0);
            Thread.yield();
            inside.set(false);
            return end.plusNanos(200_000);
        });
    }

    private static void steer(Engine engine, ManagedTask task, Random random) {
        switch (random.nextInt(7)) {
            case 0 -> task.steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
            case 1 -> task.steer(TaskAction.of(TaskAction.Kind.RUN, "a test"));
            case 2 -> task.steer(TaskAction.reschedule("a test", Schedule.fixedDelay(Duration.ofNanos(50_000))));
            case 3 -> task.steer(TaskAction.of(TaskAction.Kind.RESET, "a test"));
            case 4 -> {
                engine.stop(() -> {});
                engine.start();
            }
            default -> task.steer(TaskAction.of(TaskAction.Kind.RESUME, "a test"));
        }
    }
}
