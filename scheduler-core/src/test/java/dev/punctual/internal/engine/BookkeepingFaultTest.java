package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Faults around a run rather than in it. Each reading of the clock in a task's first turn fails once, one by one. */
class BookkeepingFaultTest extends OnRig {

    private static final Set<String> READINGS = Set.of("nanoTime", "wallTime", "clock");

    private final AtomicInteger readingsToFault = new AtomicInteger();
    private final AtomicInteger runs = new AtomicInteger();

    static Stream<Throwable> faults() {
        return Stream.of(new OutOfMemoryError("passing"), new IllegalStateException("the application's clock"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aRepeatingTaskGoesOnWhereverAFaultStrikes(Throwable fault) throws Exception {
        strikeEverywhere(fault, rate(10), (future, time) -> {
            runs.set(0);
            time.advance(seconds(20));
            assertThat(runs).hasValue(2);
        });
    }

    @ParameterizedTest
    @MethodSource("faults")
    void aOneTimeTaskEitherRunsOrFailsItsFuture(Throwable fault) throws Exception {
        strikeEverywhere(fault, Schedule.ONCE, (future, time) -> {
            assertThat(future).isDone();
            if (runs.get() != 1) {
                assertThat(future)
                        .failsWithin(Duration.ZERO)
                        .withThrowableThat()
                        .withCause(fault);
            }
        });
    }

    @Test
    void aFailureWhoseMessageThrowsAnErrorLeavesNoTaskRunning() {
        rig.add(
                "task",
                rate(5),
                attempt -> attempt.failed(new IllegalStateException() {
                    @Override
                    public String getMessage() {
                        throw new NoClassDefFoundError("messages");
                    }
                }));
        rig.add("other", rate(5), taking(0));

        rig.advance(10);

        assertThat(rig.snapshot("task").recentRuns()).hasSize(3);
    }

    private interface Check {
        void verify(Future<?> future, VirtualTime time);
    }

    private void strikeEverywhere(Throwable fault, Schedule schedule, Check check) throws InterruptedException {
        int reading = 0;
        do {
            readingsToFault.set(++reading);
            runs.set(0);
            VirtualTime time = VirtualTime.create();
            Engine engine =
                    new Engine(Rig.settingsOf(PoolSettings.fixed(1, Thread::new), seconds(1)), faulty(time, fault));
            Future<?> future = engine.schedule(new TaskSpec(
                    "task", schedule, Duration.ZERO, TaskSettings.DEFAULTS, false, attempt -> runs.addAndGet(1)));
            time.advance(seconds(5));
            if (readingsToFault.get() <= 0) {
                check.verify(future, time);
            }
            engine.shutdown(false, false);
            assertThat(engine.awaitTermination(seconds(1))).isTrue();
        } while (readingsToFault.get() <= 0);
        assertThat(reading).as("the places struck").isGreaterThan(3);
    }

    private Timebase faulty(VirtualTime time, Throwable fault) {
        Timebase sound = VirtualTimebase.behind(time.clock());
        Class<?>[] types = {Timebase.class};
        return (Timebase) Proxy.newProxyInstance(getClass().getClassLoader(), types, (proxy, method, arguments) -> {
            if (READINGS.contains(method.getName()) && isInTurn() && readingsToFault.decrementAndGet() == 0) {
                throw fault;
            }
            return method.invoke(sound, arguments);
        });
    }

    private static boolean isInTurn() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(PoolDriver.class.getName())
                        && frame.getMethodName().equals("run")));
    }
}
