package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Work;
import dev.punctual.internal.log.Log;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the name and the failures of Spring Integration's pollers. Every endpoint schedules the same lambda, which gives
 * the poll to an executor that catches what it throws. Neither has an accessor, so this reads private fields: the
 * lambda's for the endpoint, and the endpoint's for the rest.
 */
final class IntegrationPollers {

    private static final String ENDPOINT = "org.springframework.integration.endpoint.AbstractPollingEndpoint";
    private static final String EXECUTOR = "taskExecutor";

    private IntegrationPollers() {}

    /** Returns nothing for any other task, and for an endpoint that is no bean. */
    static Optional<String> beanNameOf(Runnable task) {
        return endpointOf(task).flatMap(endpoint -> read(endpoint, "beanName", String.class));
    }

    /** Makes a poller's runs fail when its polls do. The work of any other task is returned as it is. */
    static Work reportFailures(Runnable task, Work work) {
        return endpointOf(task)
                .map(endpoint ->
                        watch(endpoint).map(polls -> polls.reportingTo(work)).orElseGet(() -> Work.handingOver(work)))
                .orElse(work);
    }

    private static Optional<DirectFieldAccessor> endpointOf(Runnable scheduled) {
        Runnable task = Runnables.unwrap(scheduled);
        if (!task.getClass().getName().startsWith(ENDPOINT + "$$Lambda")) {
            return Optional.empty();
        }
        return Stream.of(task.getClass().getDeclaredFields())
                .filter(field -> field.getType().getName().equals(ENDPOINT))
                .filter(Field::trySetAccessible)
                .findFirst()
                .map(field -> ReflectionUtils.getField(field, task))
                .map(DirectFieldAccessor::new);
    }

    /** An endpoint that is started again keeps the watcher that it has. */
    private static Optional<WatchedExecutor> watch(DirectFieldAccessor endpoint) {
        Executor executor = read(endpoint, EXECUTOR, Executor.class).orElse(null);
        if (executor instanceof WatchedExecutor watched) {
            return Optional.of(watched);
        }
        String poller = "Poller '" + read(endpoint, "beanName", String.class).orElse("") + "'";
        if (executor == null) {
            Log.warn(poller + " is of a version of Spring Integration in which Punctual cannot know the outcome of a"
                    + " poll.");
            return Optional.empty();
        }
        boolean pollsInTheRun = read(endpoint, "syncExecutor", Boolean.class).orElse(false);
        if (!pollsInTheRun) {
            Log.info(poller + " polls on an executor of its own, so Punctual cannot know a poll's outcome when its run"
                    + " ends. A run is the hand-over. It fails if a poll has failed since the run before, and its outcome is"
                    + " otherwise unknown.");
        }
        WatchedExecutor watched = new WatchedExecutor(executor, pollsInTheRun);
        endpoint.setPropertyValue(EXECUTOR, watched);
        return Optional.of(watched);
    }

    private static <T> Optional<T> read(DirectFieldAccessor endpoint, String field, Class<T> type) {
        return endpoint.isReadableProperty(field)
                ? Optional.ofNullable(endpoint.getPropertyValue(field))
                        .filter(type::isInstance)
                        .map(type::cast)
                : Optional.empty();
    }

    /**
     * Sees a poll's failure on its way to the endpoint's error handler. A run does not wait for a poll on another thread:
     * pollers' executors are often set to discard work, and such a run would never end.
     */
    private static final class WatchedExecutor implements Executor {

        private final Executor executor;
        private final AtomicReference<@Nullable Throwable> unreported = new AtomicReference<>();

        private final AtomicBoolean hasReturned = new AtomicBoolean();
        private final boolean pollsInTheRun;

        WatchedExecutor(Executor executor, boolean pollsInTheRun) {
            this.executor = executor;
            this.pollsInTheRun = pollsInTheRun;
        }

        @Override
        public void execute(Runnable poll) {
            executor.execute(() -> {
                try {
                    poll.run();
                    hasReturned.set(true);
                } catch (RuntimeException | Error failure) {
                    unreported.set(failure);
                    throw failure;
                }
            });
        }

        Work reportingTo(Work work) {
            return attempt -> {
                work.run(attempt);
                Throwable failure = unreported.getAndSet(null);
                if (failure != null) {
                    attempt.failed(withoutBareWrapper(failure));
                }
                if (!pollsInTheRun) {
                    attempt.handedOver(hasReturned.getAndSet(false));
                }
            };
        }

        /** Integration wraps a failure to carry the message along, in an exception that says nothing itself. */
        private static Throwable withoutBareWrapper(Throwable failure) {
            Throwable cause = failure.getCause();
            return failure.getMessage() == null && cause != null ? cause : failure;
        }
    }
}
