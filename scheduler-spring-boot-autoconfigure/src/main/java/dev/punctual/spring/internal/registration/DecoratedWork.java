package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Work;
import dev.punctual.internal.log.Log;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * Applies a {@link TaskDecorator} as Spring's scheduler does: around the error handler, so that it never sees a throw;
 * on the scheduling thread, whose context it may capture; and for a trigger's task anew at the end of each run.
 *
 * <p>The decorator takes a bare {@code Runnable}, so the attempt goes in and the failure comes out through fields. A
 * task's attempts never overlap, and the fields are volatile for a decorator that borrows another thread.
 */
final class DecoratedWork implements Work {

    private final Work work;
    private final TaskDecorator decorator;
    private final boolean decoratesEachRun;
    private final Runnable undecorated = this::runInside;

    private volatile Runnable decorated;
    private volatile @Nullable AttemptHandle attempt;
    private volatile @Nullable Throwable escaped;

    DecoratedWork(Work work, TaskDecorator decorator, boolean decoratesEachRun) {
        this.work = work;
        this.decorator = decorator;
        this.decoratesEachRun = decoratesEachRun;
        this.decorated = decorate();
    }

    @Override
    public void run(AttemptHandle current) throws Throwable {
        attempt = current;
        escaped = null;
        decorated.run();
        Throwable failure = escaped;
        if (failure != null) {
            throw failure;
        }
    }

    private void runInside() {
        try {
            work.run(Objects.requireNonNull(attempt, "The task decorator ran a task ahead of its time"));
        } catch (Throwable failure) {
            escaped = failure;
        }
        if (decoratesEachRun) {
            decorateNextRun();
        }
    }

    private void decorateNextRun() {
        try {
            decorated = decorate();
        } catch (Throwable failure) {
            Log.error("The task decorator failed, so the next run has the decoration of this one", failure);
        }
    }

    private Runnable decorate() {
        return Objects.requireNonNull(decorator.decorate(undecorated), "The task decorator returned null");
    }
}
