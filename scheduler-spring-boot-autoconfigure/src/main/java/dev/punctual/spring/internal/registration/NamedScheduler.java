package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.Assert;

/** Turns the calls of {@link TaskScheduler} into declarations under one name, which may be {@code anonymous}. */
final class NamedScheduler implements TaskScheduler {

    private final String name;
    private final SchedulerCore core;

    NamedScheduler(String name, SchedulerCore core) {
        this.name = name;
        this.core = core;
    }

    @Override
    public Clock getClock() {
        return core.clock();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        RegistrationContext registration = RegistrationContext.takeFor(core);
        Schedule schedule = registration == null || registration.declaration().awaitsTrigger()
                ? Schedules.of(trigger, getClock())
                : registration.declaration().schedule();
        return schedule == null ? null : submit(registration, task, schedule, null);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        RegistrationContext registration = RegistrationContext.takeFor(core);
        boolean isTimer =
                registration == null && name.equals(TaskSpec.ANONYMOUS) && task != null && !comesFromARegistrar(task);
        return isTimer
                ? core.submitTimer(task, startTime)
                : submit(registration, task, Schedule.ONCE, core.until(startTime));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return submit(RegistrationContext.takeFor(core), task, Schedule.fixedRate(period), core.until(startTime));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return submit(RegistrationContext.takeFor(core), task, Schedule.fixedRate(period), null);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return submit(RegistrationContext.takeFor(core), task, Schedule.fixedDelay(delay), core.until(startTime));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return submit(RegistrationContext.takeFor(core), task, Schedule.fixedDelay(delay), null);
    }

    private ScheduledFuture<?> submit(
            @Nullable RegistrationContext registration,
            Runnable task,
            Schedule schedule,
            @Nullable Duration initialDelay) {
        Assert.notNull(task, "The task must not be null");
        if (registration == null) {
            return core.submit(describe(task, schedule, initialDelay), task, core.admission());
        }
        DeclaredTask handed = registration.declaration();
        DeclaredTask declared = handed.awaitsTrigger() ? handed.with(schedule) : handed;
        return core.submit(declared, task, registration.admission());
    }

    /** A registrar that is not ours hands nothing over, so its methods are known only by how they print. */
    private DeclaredTask describe(Runnable task, Schedule schedule, @Nullable Duration initialDelay) {
        if (!name.equals(TaskSpec.ANONYMOUS)) {
            return new DeclaredTask(name, Source.NAMED_CALL, schedule, null, initialDelay);
        }
        TaskAdmission admission = core.admission();
        boolean isRegistrars = comesFromARegistrar(task);
        if (isRegistrars && Runnables.unwrap(task) instanceof ScheduledMethodRunnable call && admission != null) {
            return new DeclaredTask(admission.declareUnprocessed(call), Source.METHOD, schedule, null, initialDelay);
        }
        Optional<String> method = isRegistrars ? TaskNames.fromDescription(task.toString()) : Optional.empty();
        if (method.isPresent()) {
            return new DeclaredTask(method.get(), Source.METHOD, schedule, null, initialDelay);
        }
        String derived = admission == null || !schedule.repeats()
                ? name
                : admission.namer().nameOf(task);
        return new DeclaredTask(derived, isRegistrars ? Source.REGISTRAR : Source.CALL, schedule, null, initialDelay);
    }

    private static boolean comesFromARegistrar(Runnable task) {
        return task instanceof SchedulingAwareRunnable && task.getClass().getEnclosingClass() == Task.class;
    }
}
