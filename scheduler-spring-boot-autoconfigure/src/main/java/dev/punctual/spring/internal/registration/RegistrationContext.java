package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;

/**
 * Tells the scheduler which task the registrar is passing it. {@code TaskScheduler} has no parameter for that, and the
 * {@code Runnable}'s identity will not do, since a proxy on the way (ShedLock's, for one) may swap it. So this travels
 * beside the call, on its thread, and only that thread touches it.
 */
final class RegistrationContext {

    private static final ThreadLocal<@Nullable RegistrationContext> CURRENT = new ThreadLocal<>();

    private final TaskAdmission admission;
    private final DeclaredTask declaration;
    private TaskScheduler target;
    private boolean taken;
    private Consumer<SchedulerCore> whenTaken = core -> {};

    /**
     * Describes a task.
     *
     * @param admission of the registrar's context, which may be a child of the scheduler's
     *
     */
    RegistrationContext(TaskAdmission admission, DeclaredTask declaration, TaskScheduler target) {
        this.target = target;
        this.admission = admission;
        this.declaration = declaration;
    }

    /** Returns what this thread is handing over, once: a trigger or decorator may schedule work of its own. */
    static @Nullable RegistrationContext takeFor(SchedulerCore core) {
        RegistrationContext current = CURRENT.get();
        if (current == null || current.taken) {
            return null;
        }
        current.taken = true;
        current.whenTaken.accept(core);
        current.admission.show(core);
        return current;
    }

    /** Returns the scheduler that this thread's task is to be passed to. */
    static TaskScheduler currentTarget() {
        return Objects.requireNonNull(CURRENT.get()).target;
    }

    /** Has the task watched on its way, unless the other scheduler passes it on to one of ours after all, whose engine is then passed to the first argument. */
    void watchThrough(Consumer<Engine> ifItReachesOurs, WatchingScheduler.Starter starter) {
        target = OtherSchedulers.watch(target, other -> {
            WatchingScheduler watcher = new WatchingScheduler(other, declaration, starter);
            whenTaken = core -> {
                watcher.standDown();
                ifItReachesOurs.accept(core.engine());
            };
            return watcher;
        });
    }

    TaskScheduler target() {
        return target;
    }

    <T extends @Nullable Object> T during(Supplier<T> call) {
        RegistrationContext outer = CURRENT.get();
        CURRENT.set(this);
        try {
            return call.get();
        } finally {
            CURRENT.set(outer);
        }
    }

    /** Says whether the call reached a scheduler of ours. */
    boolean wasTaken() {
        return taken;
    }

    TaskAdmission admission() {
        return admission;
    }

    DeclaredTask declaration() {
        return declaration;
    }
}
