package dev.punctual.spring.internal.outcome;

import dev.punctual.internal.engine.Work;
import dev.punctual.internal.engine.Work.Deferred;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.CoroutinesUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.DefaultScheduledTaskObservationConvention;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.scheduling.support.ScheduledTaskObservationDocumentation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Flux;

/**
 * Subscribes to a reactive or {@code suspend} method at each run. Spring's own {@code Runnable} for that hides the
 * subscription and swallows its error, so this takes its place and keeps its ways: the method is called once, a fixed
 * delay waits for the end on the scheduler's thread, and an error is logged, observed and not thrown.
 */
public final class ReactiveTask implements SchedulingAwareRunnable {

    private static final String SPRINGS_LOGGER =
            "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport";

    private static final boolean HAS_REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Flux", ReactiveTask.class.getClassLoader());

    private final Object bean;
    private final Method method;
    private final Scheduled annotation;
    private final Supplier<ObservationRegistry> observations;
    private final Publisher<?> publisher;
    private final Set<RunSubscriber> live = ConcurrentHashMap.newKeySet();

    public ReactiveTask(Object bean, Method method, Scheduled annotation, Supplier<ObservationRegistry> observations) {
        this.bean = bean;
        this.method = method;
        this.annotation = annotation;
        this.observations = observations;
        this.publisher = KotlinDetector.isSuspendingFunction(method)
                ? CoroutinesUtils.invokeSuspendingFunction(method, bean, (Object[]) method.getParameters())
                : call();
    }

    @Override
    public void run() {
        Observation observation = ScheduledTaskObservationDocumentation.TASKS_SCHEDULED_EXECUTION.start(
                null,
                new DefaultScheduledTaskObservationConvention(),
                () -> new ScheduledTaskObservationContext(bean, method),
                observations.get());
        RunSubscriber subscriber = new RunSubscriber(observation, TrackedRun.take());
        try {
            (HAS_REACTOR ? WithReactor.observed(publisher, observation) : publisher).subscribe(subscriber);
        } catch (Throwable fatal) {
            subscriber.cancel(fatal);
            throw fatal;
        }
        if (annotation.fixedDelay() > 0 || StringUtils.hasText(annotation.fixedDelayString())) {
            subscriber.awaitEnd();
        }
    }

    /** Cancels the runs in progress, as Spring does when it destroys their bean. */
    public void cancelRuns() {
        live.forEach(subscriber -> subscriber.cancel(new CancellationException("The task's bean was destroyed")));
    }

    @Override
    public String getQualifier() {
        return annotation.scheduler();
    }

    @Override
    public String toString() {
        return bean.getClass().getName() + "." + method.getName();
    }

    private Publisher<?> call() {
        Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
        Object result;
        try {
            result = invocable.invoke(bean);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(
                    "Could not create recurring task for @Scheduled method '" + method.getName()
                            + "': it gave no Publisher",
                    Objects.requireNonNullElse(failure.getCause(), failure));
        }
        Publisher<?> adapted = Objects.requireNonNull(
                        ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType()))
                .toPublisher(result);
        return HAS_REACTOR ? WithReactor.traceable(adapted, method) : adapted;
    }

    /** A class of its own, so that Reactor is loaded only where it is present. */
    private static final class WithReactor {

        /** Micrometer's key, whose class needs a library that may be absent. */
        private static final String OBSERVATION = "micrometer.observation";

        static Publisher<?> traceable(Publisher<?> publisher, Method method) {
            return Flux.from(publisher)
                    .checkpoint("@Scheduled '" + method.getName() + "()' in '"
                            + method.getDeclaringClass().getName() + "'");
        }

        static Publisher<?> observed(Publisher<?> publisher, Observation observation) {
            return Flux.from(publisher).contextWrite(context -> context.put(OBSERVATION, observation));
        }
    }

    /** One run. Whoever takes it out of the live set ends it. */
    private final class RunSubscriber implements Subscriber<Object> {

        private final Observation observation;
        private final Work.@Nullable AttemptHandle attempt;
        private final @Nullable Deferred deferred;
        private final CountDownLatch ended = new CountDownLatch(1);
        private volatile @Nullable Subscription subscription;

        /** The run is null on a scheduler that is not watched. */
        RunSubscriber(Observation observation, @Nullable TrackedRun run) {
            this.observation = observation;
            this.attempt = run == null ? null : run.attempt;
            this.deferred = attempt == null ? null : attempt.defer();
            live.add(this);
            if (attempt != null) {
                attempt.onInterrupt(this::interrupt);
            }
        }

        @Override
        public void onSubscribe(Subscription given) {
            subscription = given;
            if (live.contains(this)) {
                given.request(Long.MAX_VALUE);
            } else {
                given.cancel();
            }
        }

        @Override
        public void onNext(Object ignored) {}

        @Override
        public void onError(Throwable failure) {
            if (live.remove(this)) {
                LogFactory.getLog(SPRINGS_LOGGER).warn("Unexpected error occurred in scheduled reactive task", failure);
                observation.error(failure);
                end(failure);
            }
        }

        @Override
        public void onComplete() {
            if (live.remove(this)) {
                if (observation.getContext() instanceof ScheduledTaskObservationContext context) {
                    context.setComplete(true);
                }
                end(null);
            }
        }

        void awaitEnd() {
            try {
                ended.await();
            } catch (InterruptedException interrupt) {
                interrupt();
                Thread.currentThread().interrupt();
            }
        }

        void cancel(Throwable cause) {
            if (live.remove(this)) {
                try {
                    Subscription current = subscription;
                    if (current != null) {
                        current.cancel();
                    }
                } finally {
                    end(cause);
                }
            }
        }

        private void interrupt() {
            cancel(new CancellationException("The run was interrupted, so its subscription was cancelled"));
        }

        private void end(@Nullable Throwable failure) {
            try {
                observation.stop();
            } finally {
                if (attempt != null && failure != null) {
                    attempt.failed(failure);
                }
                if (deferred != null) {
                    deferred.end();
                }
                ended.countDown();
            }
        }
    }
}
