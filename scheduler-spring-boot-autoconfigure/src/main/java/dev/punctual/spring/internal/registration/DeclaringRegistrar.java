package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.CronTask;
import org.springframework.scheduling.config.DelayedTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.config.IntervalTask;
import org.springframework.scheduling.config.OneTimeTask;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.config.TaskSchedulerRouter;
import org.springframework.scheduling.config.TriggerTask;
import org.springframework.util.function.SingletonSupplier;

/**
 * Sees each task on its way from Spring to a scheduler, and hands over what the call would lose. Before the context is
 * refreshed there is no scheduler: Spring parks a method's task, and passes the same object again at refresh.
 */
final class DeclaringRegistrar extends ScheduledTaskRegistrar {

    /** Spring's rules for choosing a scheduler, made askable. */
    static final class Router extends TaskSchedulerRouter {
        TaskScheduler schedulerFor(Task task) {
            return determineTargetScheduler(task.getRunnable());
        }
    }

    /** What Spring's code in this registrar takes for the scheduler. It passes each task to the one chosen for it. */
    private final class ToChosenScheduler extends TaskSchedulerRouter {

        @Override
        protected TaskScheduler determineTargetScheduler(Runnable task) {
            return RegistrationContext.currentTarget();
        }

        @Override
        public Clock getClock() {
            return Objects.requireNonNull(chosen).getClock();
        }
    }

    /** The router, or what a configurer has set. Null until the context is refreshed. */
    private volatile @Nullable TaskScheduler chosen;

    /** The method whose task this thread is about to pass. Beans can be made on any thread, and within one another. */
    private final ThreadLocal<@Nullable MethodDeclaration> arriving = new ThreadLocal<>();

    private final Map<Task, DeclaredTask> parked = Collections.synchronizedMap(new IdentityHashMap<>());

    /** Weak, since they come and go with their beans. {@link Task} is equal only to itself. */
    private final Set<Task> dormant = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** Our beans are looked up late, as a post-processor's must be. */
    private final SingletonSupplier<TaskAdmission> admission =
            SingletonSupplier.of(() -> Objects.requireNonNull(this.beans).getBean(TaskAdmission.class));

    /** Set once, before any bean is processed. */
    private @Nullable BeanFactory beans;

    void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    TaskAdmission admission() {
        return admission.obtain();
    }

    @Override
    public void setTaskScheduler(TaskScheduler scheduler) {
        setScheduler(scheduler);
    }

    @Override
    public void setScheduler(@Nullable Object scheduler) {
        super.setScheduler(scheduler);
        chosen = super.getScheduler();
        if (chosen != null) {
            super.setTaskScheduler(new ToChosenScheduler());
        }
    }

    @Override
    public @Nullable TaskScheduler getScheduler() {
        return chosen == null ? super.getScheduler() : chosen;
    }

    /** Attributes the task that {@code processing} registers to a method. */
    void declare(MethodDeclaration method, Runnable processing) {
        MethodDeclaration outer = arriving.get();
        arriving.set(method);
        try {
            processing.run();
        } finally {
            arriving.set(outer);
        }
    }

    /** Says whether the task stands in for a method with {@code cron = "-"}, for which Spring would have none. */
    boolean isStandIn(ScheduledTask scheduled) {
        return dormant.contains(scheduled.getTask());
    }

    /** A bad setting must stop start-up before the first task runs, as a bad annotation does. */
    @Override
    protected void scheduleTasks() {
        TaskSettingsSource settings = admission().settings();
        for (DeclaredTask declared : List.copyOf(parked.values())) {
            if (!declared.isAnonymous()) {
                settings.check(declared.name());
            }
        }
        super.scheduleTasks();
    }

    @Override
    public void addTriggerTask(TriggerTask task) {
        nameNow(task);
        super.addTriggerTask(task);
    }

    @Override
    public void addCronTask(CronTask task) {
        nameNow(task);
        super.addCronTask(task);
    }

    @Override
    public void addFixedRateTask(IntervalTask task) {
        nameNow(task);
        super.addFixedRateTask(task);
    }

    @Override
    public void addFixedDelayTask(IntervalTask task) {
        nameNow(task);
        super.addFixedDelayTask(task);
    }

    @Override
    public @Nullable ScheduledTask scheduleTriggerTask(TriggerTask task) {
        return pass(task, super::scheduleTriggerTask, ScheduledTaskRegistrar::scheduleTriggerTask);
    }

    @Override
    public @Nullable ScheduledTask scheduleCronTask(CronTask task) {
        return pass(task, super::scheduleCronTask, ScheduledTaskRegistrar::scheduleCronTask);
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedRateTask(FixedRateTask task) {
        return pass(task, super::scheduleFixedRateTask, ScheduledTaskRegistrar::scheduleFixedRateTask);
    }

    @Override
    public @Nullable ScheduledTask scheduleFixedDelayTask(FixedDelayTask task) {
        return pass(task, super::scheduleFixedDelayTask, ScheduledTaskRegistrar::scheduleFixedDelayTask);
    }

    @Override
    public @Nullable ScheduledTask scheduleOneTimeTask(OneTimeTask task) {
        return pass(task, super::scheduleOneTimeTask, ScheduledTaskRegistrar::scheduleOneTimeTask);
    }

    /**
     * Parks, schedules or withholds a task. A new task needs a {@link ScheduledTask} even if it is withheld, and only a
     * registrar can make one: {@code parkOn} does it on a registrar that is then dropped.
     */
    private <T extends Task> @Nullable ScheduledTask pass(
            T task,
            Function<T, @Nullable ScheduledTask> schedule,
            BiFunction<ScheduledTaskRegistrar, T, @Nullable ScheduledTask> parkOn) {
        DeclaredTask wasParked = parked.remove(task);
        DeclaredTask declared = wasParked == null ? describe(task) : wasParked;
        TaskScheduler scheduler = getScheduler();
        if (scheduler == null) {
            parked.put(task, declared);
            return schedule.apply(task);
        }
        TaskAdmission admission = admission();
        RegistrationContext registration =
                admission.isSwitchedOff(declared) ? null : register(task, declared, scheduler, admission);
        if (registration == null) {
            return wasParked == null ? parkOn.apply(new ScheduledTaskRegistrar(), task) : null;
        }
        ScheduledTask scheduled = registration.<@Nullable ScheduledTask>during(() -> schedule.apply(task));
        if (declared.source() == Source.REGISTRAR) {
            admission.registered(declared, task);
        }
        if (!registration.wasTaken() && !declared.isAnonymous()) {
            admission.bypassed(declared);
        }
        return scheduled;
    }

    /** Returns null if the task's settings keep it from the scheduler that it is bound for. */
    private @Nullable RegistrationContext register(
            Task task, DeclaredTask declared, TaskScheduler scheduler, TaskAdmission admission) {
        TaskScheduler target = scheduler instanceof Router router ? router.schedulerFor(task) : scheduler;
        RegistrationContext registration = new RegistrationContext(admission, declared, target);
        if (declared.isAnonymous() || admission.isOurs(target)) {
            return registration;
        }
        if (!admission.mayBypass(declared)) {
            return null;
        }
        admission.watch(registration);
        return registration;
    }

    /** Initial delays are taken from here, because Spring turns them into instants on the system's clock. */
    private DeclaredTask describe(Task task) {
        MethodDeclaration method = arriving.get();
        if (method != null) {
            arriving.remove();
            if (method.isDormant()) {
                dormant.add(task);
            }
            return method.with(task);
        }
        String name = task instanceof OneTimeTask
                ? TaskSpec.ANONYMOUS
                : admission().namer().nameOf(task.getRunnable());
        if (task instanceof DelayedTask delayed) {
            Duration delay = delayed.getInitialDelayDuration();
            return new DeclaredTask(
                    name, Source.REGISTRAR, Schedules.of(delayed), null, delay.isNegative() ? null : delay);
        }
        return new DeclaredTask(name, Source.REGISTRAR, DeclaredTask.TRIGGER_NOT_ASKED, null, null);
    }

    /** A configurer's lambda is named after the method that adds it, which has returned when the task is scheduled. */
    private void nameNow(Task task) {
        if (!parked.containsKey(task)) {
            admission().namer().nameOf(task.getRunnable());
        }
    }
}
