package dev.punctual.spring.internal.registration;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Supplier;

/**
 * Gives a context's schedulers new engines between tests, and schedules the start-up tasks on them again. It is a bean
 * only in a test on virtual time. This object's monitor guards the fields.
 */
public final class EngineRenewal {

    private final List<SchedulerCore> schedulers = new CopyOnWriteArrayList<>();
    private final List<RenewableFuture> startUpTasks = new ArrayList<>();
    private final List<Runnable> startUpSteps = new ArrayList<>();
    private boolean startUpIsOver;

    /** Takes the tasks that are live now as those that every test begins with. Only the first call counts. */
    public synchronized void endStartUp() {
        if (!startUpIsOver) {
            startUpIsOver = true;
            startUpTasks.removeIf(Future::isDone);
        }
    }

    /**
     * Ends each engine and puts a new one in its place, unless the application has shut it down.
     *
     * @param inBetween lets the interrupted runs end, and sets the clock back
     */
    public void renew(Runnable inBetween) {
        List<RenewableFuture> tasks;
        List<Runnable> steps;
        synchronized (this) {
            if (!startUpIsOver
                    || schedulers.stream().anyMatch(core -> core.engine().isShutdown())) {
                return;
            }
            tasks = List.copyOf(startUpTasks);
            steps = List.copyOf(startUpSteps);
        }
        schedulers.forEach(core -> core.engine().shutdownNow());
        inBetween.run();
        schedulers.forEach(SchedulerCore::dropEngine);
        schedulers.forEach(SchedulerCore::engine);
        tasks.forEach(RenewableFuture::scheduleAgain);
        steps.forEach(Runnable::run);
    }

    /** Has a step that was just taken repeated on each new engine, if start-up is still going on. */
    public synchronized void repeatIfStartingUp(Runnable step) {
        if (!startUpIsOver) {
            startUpSteps.add(step);
        }
    }

    void add(SchedulerCore scheduler) {
        schedulers.add(scheduler);
    }

    /** Schedules a task, and remembers how if start-up is still going on. */
    ScheduledFuture<?> schedule(Supplier<ScheduledFuture<?>> scheduling) {
        ScheduledFuture<?> first = scheduling.get();
        synchronized (this) {
            if (startUpIsOver) {
                return first;
            }
            RenewableFuture future = new RenewableFuture(scheduling, first);
            startUpTasks.add(future);
            return future;
        }
    }

    /** Stands for the task on whichever engine is the present one. */
    private static final class RenewableFuture extends ForwardingFuture {

        private final Supplier<ScheduledFuture<?>> scheduling;
        private volatile ScheduledFuture<?> present;

        RenewableFuture(Supplier<ScheduledFuture<?>> scheduling, ScheduledFuture<?> first) {
            this.scheduling = scheduling;
            this.present = first;
        }

        void scheduleAgain() {
            present = scheduling.get();
        }

        @Override
        ScheduledFuture<?> delegate() {
            return present;
        }
    }
}
