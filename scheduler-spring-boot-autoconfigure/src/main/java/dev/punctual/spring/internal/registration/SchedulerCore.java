package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;
import org.springframework.util.ReflectionUtils;

/**
 * The inside of a {@code PunctualTaskScheduler}: it wraps tasks as Spring would, and gives them to its engine. The
 * engine is made on first use, so that customizers and post-processors can change the options until then.
 */
public final class SchedulerCore implements EngineAccess {

    /** Guarded by this object's monitor. */
    private final SchedulerOptions options = new SchedulerOptions();

    /** Written under this object's monitor. */
    private volatile @Nullable Engine engine;

    /** Waits here for the first engine; one that replaces it, in a test, starts afresh. Guarded by this object's monitor. */
    private @Nullable StateStore stateStore;

    // Any thread may set these three; a task keeps what it found when it was scheduled.
    private volatile @Nullable TaskDecorator decorator;
    private volatile @Nullable ErrorHandler errorHandler;
    private volatile @Nullable TaskAdmission admission;

    private final AtomicBoolean isInViews = new AtomicBoolean();

    /** Guarded by this object's monitor, and called outside it. */
    private final List<Consumer<Engine>> engineUsers = new ArrayList<>();

    /** Null but in a test on virtual time. */
    private volatile @Nullable EngineRenewal renewal;

    /**
     * Changes the options.
     *
     * @throws IllegalStateException if the engine has been made
     */
    public synchronized void configure(Consumer<SchedulerOptions> change) {
        Assert.state(
                engine == null,
                "The scheduler is in use, and its threads and clock can no longer be changed."
                        + " Set them in a PunctualTaskSchedulerCustomizer.");
        change.accept(options);
    }

    public void decorateWith(@Nullable TaskDecorator decorator) {
        this.decorator = decorator;
    }

    public void handleErrorsWith(@Nullable ErrorHandler errorHandler) {
        this.errorHandler = errorHandler;
    }

    /** Takes on a context's class loader, virtual time and task settings, and shows this scheduler in its views. */
    public void join(ApplicationContext context, String beanName) {
        adopt(context);
        admission = context.getBeanProvider(TaskAdmission.class).getIfAvailable();
        for (SchedulerBeans local :
                context.getBeansOfType(SchedulerBeans.class, false, false).values()) {
            local.announce(beanName, this);
        }
    }

    /** Takes on a context's class loader, virtual time and state directory. */
    void adopt(ApplicationContext context) {
        Timebase virtualTime = context.getBeanProvider(Timebase.class).getIfAvailable();
        synchronized (this) {
            options.classLoader = context.getClassLoader();
            options.timebase = virtualTime;
        }
        keepStateIn(context.getBeanProvider(StateStore.class).getIfAvailable());
        context.getBeanProvider(EngineRenewal.class).ifAvailable(found -> {
            found.add(this);
            renewal = found;
        });
    }

    /** Returns true once, to the context whose views are to show this scheduler. */
    boolean claimForViews() {
        return isInViews.compareAndSet(false, true);
    }

    private synchronized void keepStateIn(@Nullable StateStore store) {
        Engine made = engine;
        if (made == null) {
            stateStore = store;
        } else if (store != null) {
            made.keepStateIn(store);
        }
    }

    /** Returns a scheduler whose tasks have this name, which has been checked. */
    public TaskScheduler schedulerFor(String name) {
        return new NamedScheduler(name, this);
    }

    @Override
    public Engine engine() {
        Engine made = engine;
        return made == null ? makeEngine() : made;
    }

    @Override
    public void onEngine(Consumer<Engine> action) {
        engine();
        onEachEngine(action);
    }

    /** Is {@link #onEngine}, but leaves the options open if the engine has yet to be made. */
    void onEachEngine(Consumer<Engine> action) {
        Engine present;
        synchronized (this) {
            engineUsers.add(action);
            present = engine;
        }
        if (present != null) {
            action.accept(present);
        }
    }

    synchronized void dropEngine() {
        engine = null;
    }

    @Override
    public Work work(Runnable task) {
        return wrap(task, Schedule.NONE, Source.CALL);
    }

    public Clock clock() {
        Engine made = engine;
        return made == null ? configuredClock() : made.timebase().clock();
    }

    /** Returns the time from now until the instant, or zero if that has passed. */
    Duration until(Instant start) {
        Instant now = clock().instant();
        return start.isAfter(now) ? Duration.between(now, start) : Duration.ZERO;
    }

    @Nullable
    TaskAdmission admission() {
        return admission;
    }

    ScheduledFuture<?> submit(DeclaredTask declared, Runnable task, @Nullable TaskAdmission through) {
        EngineRenewal inTest = renewal;
        return inTest == null ? admit(declared, task, through) : inTest.schedule(() -> admit(declared, task, through));
    }

    /** Schedules one-time work that has no name. It takes no settings, so it needs no declaration. */
    ScheduledFuture<?> submitTimer(Runnable task, Instant start) {
        if (renewal != null) {
            return submit(
                    new DeclaredTask(TaskSpec.ANONYMOUS, Source.CALL, Schedule.ONCE, null, until(start)), task, null);
        }
        try {
            return engine().scheduleOnce(wrap(task, Schedule.ONCE, Source.CALL), start);
        } catch (RejectedExecutionException rejection) {
            throw rejected(task, rejection);
        }
    }

    private static TaskRejectedException rejected(Runnable task, RejectedExecutionException rejection) {
        return new TaskRejectedException("The scheduler has shut down, and did not accept " + task, rejection);
    }

    private ScheduledFuture<?> admit(DeclaredTask declared, Runnable task, @Nullable TaskAdmission through) {
        Work work = wrap(task, declared.schedule(), declared.source());
        try {
            if (through != null) {
                return through.admit(declared, work, engine());
            }
            Duration initialDelay = Objects.requireNonNullElse(declared.initialDelay(), Duration.ZERO);
            return engine().schedule(new TaskSpec(
                    declared.name(), declared.schedule(), initialDelay, TaskSettings.DEFAULTS, false, work));
        } catch (RejectedExecutionException rejection) {
            throw rejected(task, rejection);
        }
    }

    private Work wrap(Runnable task, Schedule schedule, Source source) {
        boolean hasTrigger = schedule.repeats() && schedule.interval() == 0;
        boolean handlesItsOwn = task instanceof DelegatingErrorHandlingRunnable && !hasTrigger;
        ErrorHandler handler = handlesItsOwn
                ? ReflectionUtils::rethrowRuntimeException
                : Objects.requireNonNullElse(errorHandler, TaskUtils.getDefaultErrorHandler(schedule.repeats()));
        HandledWork handled = new HandledWork(task, handler);
        Work work =
                source.follow(TracedWork.AGENT_IS_ATTACHED && schedule.repeats() ? new TracedWork(handled) : handled);
        work = hasTrigger ? IntegrationPollers.reportFailures(task, work) : work;
        TaskDecorator current = decorator;
        return current == null ? work : new DecoratedWork(work, current, hasTrigger);
    }

    private synchronized Clock configuredClock() {
        return options.clockInForce();
    }

    private Engine makeEngine() {
        Engine made;
        List<Consumer<Engine>> users;
        synchronized (this) {
            if (engine != null) {
                return engine;
            }
            made = new Engine(options.toEngineSettings(), options.timebaseInForce());
            if (stateStore != null) {
                made.keepStateIn(stateStore);
                stateStore = null;
            }
            engine = made;
            users = List.copyOf(engineUsers);
        }
        users.forEach(user -> user.accept(made));
        return made;
    }
}
