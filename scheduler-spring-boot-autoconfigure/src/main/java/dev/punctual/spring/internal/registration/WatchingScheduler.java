package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Watch;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.spring.internal.cron.Crons;
import io.micrometer.observation.ObservationRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;

/**
 * Passes one task to a scheduler that is not Punctual's, inside a {@code Runnable} that accounts for its fires. The
 * schedule, the threads, the decorator and the error handler stay that scheduler's.
 */
final class WatchingScheduler implements TaskScheduler {

    private final TaskScheduler target;
    private final DeclaredTask declared;
    private final Starter starter;

    /** Null until a custom trigger has given its first answer, and again if the task turns out to reach our scheduler. */
    private volatile @Nullable Watch watch;

    private volatile boolean stoodDown;

    /** Begins to account for the task, with the schedule that the other scheduler keeps. */
    @FunctionalInterface
    interface Starter {
        Watch start(Schedule schedule, Duration initialDelay, Work work, boolean overlaps);
    }

    WatchingScheduler(TaskScheduler target, DeclaredTask declared, Starter starter) {
        this.target = target;
        this.declared = declared;
        this.starter = starter;
    }

    /** The other scheduler was only a wrapper around one of ours, which accounts for the task itself. */
    void standDown() {
        stoodDown = true;
        cancelWatch();
        watch = null;
    }

    @Override
    public Clock getClock() {
        return target.getClock();
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        if (trigger.getClass() != CronTrigger.class) {
            return scheduleWrapped(task, wrapper -> target.schedule(wrapper, new WatchedTrigger(task, trigger)));
        }
        begin(
                task,
                declared.schedule().followsWallClock()
                        ? declared.schedule()
                                .inZone(
                                        Objects.requireNonNullElse(
                                                declared.zone(), getClock().getZone()),
                                        Dst.SPRING,
                                        Crons::parse)
                        : Crons.of((CronTrigger) trigger, getClock()),
                null);
        return scheduleWrapped(task, wrapper -> target.schedule(wrapper, trigger));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        return watch(task, Schedule.ONCE, start, wrapper -> target.schedule(wrapper, start));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return watch(
                task, Schedule.fixedRate(period), start, wrapper -> target.scheduleAtFixedRate(wrapper, start, period));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return watch(task, Schedule.fixedRate(period), null, wrapper -> target.scheduleAtFixedRate(wrapper, period));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        return watch(
                task,
                Schedule.fixedDelay(delay),
                start,
                wrapper -> target.scheduleWithFixedDelay(wrapper, start, delay));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return watch(task, Schedule.fixedDelay(delay), null, wrapper -> target.scheduleWithFixedDelay(wrapper, delay));
    }

    private ScheduledFuture<?> watch(
            Runnable task,
            Schedule schedule,
            @Nullable Instant start,
            Function<Runnable, @Nullable ScheduledFuture<?>> call) {
        begin(task, schedule, start);
        return Objects.requireNonNull(scheduleWrapped(task, call));
    }

    private void begin(Runnable task, Schedule schedule, @Nullable Instant start) {
        Instant now = getClock().instant();
        Duration delay = start != null && start.isAfter(now) ? Duration.between(now, start) : Duration.ZERO;
        boolean overlaps = target instanceof SimpleAsyncTaskScheduler && schedule.delayAfterRun() == 0;
        Work work = attempt -> {
            try {
                task.run();
            } catch (Throwable thrown) {
                throw HandledWork.failureIn(thrown);
            }
        };
        watch = starter.start(schedule, delay, declared.source().follow(work), overlaps);
    }

    private @Nullable ScheduledFuture<?> scheduleWrapped(
            Runnable task, Function<Runnable, @Nullable ScheduledFuture<?>> call) {
        ScheduledFuture<?> future;
        try {
            future = call.apply(wrap(task));
        } catch (RuntimeException refusal) {
            cancelWatch();
            throw refusal;
        }
        if (future == null) {
            cancelWatch();
            return null;
        }
        return new ForwardingFuture() {
            @Override
            ScheduledFuture<?> delegate() {
                return future;
            }

            @Override
            public boolean cancel(boolean mayInterruptIfRunning) {
                boolean cancelled = future.cancel(mayInterruptIfRunning);
                cancelWatch();
                return cancelled;
            }
        };
    }

    /** Tracers and wrappers of schedulers read a method's name from its {@code Runnable}, so that class is kept. */
    private Runnable wrap(Runnable task) {
        if (Runnables.unwrap(task) instanceof ScheduledMethodRunnable call) {
            return new ScheduledMethodRunnable(
                    call.getTarget(), call.getMethod(), call.getQualifier(), () -> ObservationRegistry.NOOP) {
                @Override
                public void run() {
                    fire(task);
                }
            };
        }
        return new WatchedRunnable(task);
    }

    private void fire(Runnable task) {
        Watch current = watch;
        (current == null ? task : current).run();
    }

    private void cancelWatch() {
        Watch current = watch;
        if (current != null) {
            current.cancel();
        }
    }

    private final class WatchedRunnable implements Runnable {

        private final Runnable task;

        WatchedRunnable(Runnable task) {
            this.task = task;
        }

        @Override
        public void run() {
            fire(task);
        }

        @Override
        public String toString() {
            return task.toString();
        }
    }

    /** A custom trigger may hold state, so only the other scheduler asks it, and we listen. */
    private final class WatchedTrigger implements Trigger {

        private final Runnable task;
        private final Trigger trigger;

        WatchedTrigger(Runnable task, Trigger trigger) {
            this.task = task;
            this.trigger = trigger;
        }

        @Override
        public @Nullable Instant nextExecution(TriggerContext context) {
            Watch current = watch;
            Instant next;
            try {
                next = trigger.nextExecution(context);
            } catch (RuntimeException failure) {
                if (current != null) {
                    current.triggerFailed(failure);
                }
                throw failure;
            }
            if (current != null) {
                current.nextFireAt(next);
            } else if (next != null && !stoodDown) {
                begin(
                        task,
                        Schedule.custom(ClassUtils.getShortName(trigger.getClass()), next, (due, start, end) -> null),
                        null);
            }
            return next;
        }
    }
}
