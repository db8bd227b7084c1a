package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Consumer;

/** The one path by which code, HTTP and JMX steer a task, so that all three are checked and logged alike. */
public final class EngineTaskControl implements TaskControl {

    /** Asked late, so that a customizer of the scheduler can depend on this bean. */
    private final EngineAccess access;

    private final String asker;

    public EngineTaskControl(EngineAccess access) {
        this(access, "from code");
    }

    private EngineTaskControl(EngineAccess access, String asker) {
        this.access = access;
        this.asker = asker;
    }

    /** Returns a control whose log lines end in "as asked" and these words, such as {@code by admin over HTTP}. */
    public EngineTaskControl asked(String asker) {
        return new EngineTaskControl(access, asker);
    }

    @Override
    public List<String> names() {
        return access.engine().tasks().stream().map(NamedTask::name).toList();
    }

    @Override
    public TaskStatus status(String name) {
        return TaskStatuses.of(snapshot(name));
    }

    public TaskSnapshot snapshot(String name) {
        return task(name).snapshot();
    }

    @Override
    public void pause(String name) {
        act(name, NamedTask::pause, "paused");
    }

    @Override
    public void resume(String name) {
        act(name, NamedTask::resume, "resumed");
    }

    @Override
    public void run(String name) {
        act(name, NamedTask::run, "given a manual run");
    }

    @Override
    public void rescheduleWithCron(String name, String expression, ZoneId zone) {
        Schedule.Cron cron =
                Crons.parse(expression, zone, snapshot(name).settings().dst());
        if (Crons.neverFires(cron)) {
            throw new IllegalArgumentException(
                    "The cron expression '" + expression + "' never fires. To stop a task, pause it");
        }
        reschedule(name, cron);
    }

    @Override
    public void rescheduleAtFixedRate(String name, Duration period) {
        reschedule(name, new Schedule.FixedRate(period));
    }

    @Override
    public void rescheduleWithFixedDelay(String name, Duration delay) {
        reschedule(name, new Schedule.FixedDelay(delay));
    }

    @Override
    public void reset(String name) {
        act(name, NamedTask::reset, "reset to its declared schedule");
    }

    private void reschedule(String name, Schedule schedule) {
        act(name, task -> task.reschedule(schedule), "rescheduled to " + schedule);
    }

    private void act(String name, Consumer<NamedTask> action, String done) {
        action.accept(task(name));
        Log.info("Task '" + name + "' was " + done + ", as asked " + asker);
    }

    private NamedTask task(String name) {
        return access.engine()
                .task(name)
                .orElseThrow(() -> new NoSuchElementException("No task is named '" + name + "'"));
    }
}
