package dev.punctual.spring.internal.registration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SchedulerLifecycleTest {

    private static final Duration SECOND = Duration.ofSeconds(1);

    @Test
    void destructionWaitsForTheWorkerThatHasJustReportedTheStop() {
        VirtualTime time = VirtualTime.create();
        VirtualTimebase timebase = VirtualTimebase.behind(time.clock());
        SchedulerCore core = new SchedulerCore();
        core.configure(options -> options.timebase = timebase);
        SchedulerLifecycle lifecycle = new SchedulerLifecycle(core);
        core.engine()
                .schedule(new TaskSpec(
                        "task",
                        Schedule.ONCE,
                        Duration.ZERO,
                        TaskSettings.DEFAULTS,
                        false,
                        attempt -> VirtualTime.sleep(SECOND)));
        time.advance(Duration.ZERO);
        // The worker lingers in the callback, as it does when the closing thread that it wakes takes its core.
        lifecycle.stop(() -> timebase.parkUntil(timebase.nanoTime() + 1));
        time.advance(SECOND);

        lifecycle.destroy();

        assertThat(core.engine().pool().isTerminated()).isTrue();
    }
}
