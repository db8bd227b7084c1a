package dev.punctual.spring.internal.outcome;

import dev.punctual.internal.engine.Work.Deferred;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.aop.support.Pointcuts;

/**
 * Adds interceptors to the proxy that a bean has already. They do nothing in a call that is not a task's run.
 *
 * <p>One on each side of Spring's {@code @Async} interceptor carries the run to the executor's thread, where it covers
 * the other interceptors too, such as a transaction's commit. The innermost tells that the method was reached.
 */
public final class MethodInterceptors {

    private static final String RUN_ATTRIBUTE = AsyncRun.class.getName();

    private static final MethodInterceptor BEFORE_ASYNC = MethodInterceptors::beforeAsync;
    private static final MethodInterceptor AFTER_ASYNC =
            invocation -> ((ProxyMethodInvocation) invocation).getUserAttribute(RUN_ATTRIBUTE) instanceof AsyncRun run
                    ? run.proceed(invocation)
                    : invocation.proceed();
    private static final MethodInterceptor INNERMOST = invocation -> {
        TrackedRun.take();
        return invocation.proceed();
    };

    private MethodInterceptors() {}

    /** Says whether calls of the method pass Spring's {@code @Async} interceptor. */
    public static boolean isAsync(Object bean, Method method) {
        return bean instanceof Advised proxy && indexOfAsync(proxy, method) >= 0;
    }

    /** Returns false, and adds nothing, where the bean has no proxy that would call them. */
    public static boolean addTo(Object bean, Method method) {
        if (!(bean instanceof Advised proxy) || proxy.isFrozen() || !isIntercepted(bean, method)) {
            return false;
        }
        if (Stream.of(proxy.getAdvisors())
                .noneMatch(advisor -> applies(advisor, proxy, method) && INNERMOST.equals(advisor.getAdvice()))) {
            int async = indexOfAsync(proxy, method);
            if (async >= 0) {
                proxy.addAdvisor(async + 1, advisor(AFTER_ASYNC, method));
                proxy.addAdvisor(async, advisor(BEFORE_ASYNC, method));
            }
            proxy.addAdvisor(advisor(INNERMOST, method));
        }
        return true;
    }

    private static boolean isIntercepted(Object bean, Method method) {
        int modifiers = method.getModifiers();
        return !Modifier.isStatic(modifiers) && !(Modifier.isFinal(modifiers) && AopUtils.isCglibProxy(bean));
    }

    private static int indexOfAsync(Advised proxy, Method method) {
        Advisor[] advisors = proxy.getAdvisors();
        return IntStream.range(0, advisors.length)
                .filter(at -> advisors[at].getAdvice() instanceof AsyncExecutionInterceptor
                        && applies(advisors[at], proxy, method))
                .findFirst()
                .orElse(-1);
    }

    private static boolean applies(Advisor advisor, Advised proxy, Method method) {
        return isIntercepted(proxy, method)
                && (advisor.getAdvice() instanceof AsyncExecutionInterceptor || INNERMOST.equals(advisor.getAdvice()))
                && advisor instanceof PointcutAdvisor chosen
                && Pointcuts.matches(chosen.getPointcut(), method, AopProxyUtils.ultimateTargetClass(proxy));
    }

    private static Advisor advisor(MethodInterceptor interceptor, Method method) {
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(interceptor);
        advisor.setMappedName(method.getName());
        return advisor;
    }

    private static @Nullable Object beforeAsync(MethodInvocation invocation) throws Throwable {
        TrackedRun run = TrackedRun.take();
        if (run == null) {
            return invocation.proceed();
        }
        AsyncRun async = new AsyncRun(run.continued());
        ((ProxyMethodInvocation) invocation).setUserAttribute(RUN_ATTRIBUTE, async);
        run.attempt.onInterrupt(() -> async.abandon(
                new CancellationException("Cancelled while it waited for a thread of its @Async executor")));
        try {
            return invocation.proceed();
        } catch (Throwable rejection) {
            async.abandon(rejection);
            throw rejection;
        }
    }

    /** A run on its way to an executor's thread. Whoever claims it first, that thread or a canceller, ends it. */
    private static final class AsyncRun {

        private final TrackedRun run;
        private final Deferred deferred;
        private final AtomicBoolean claimed = new AtomicBoolean();

        AsyncRun(TrackedRun run) {
            this.run = run;
            this.deferred = run.attempt.defer();
        }

        void abandon(Throwable cause) {
            if (claimed.compareAndSet(false, true)) {
                run.attempt.failed(cause);
                deferred.end();
            }
        }

        /** A failure goes on to Spring, which gives it to the application's handler as it would without us. */
        @Nullable
        Object proceed(MethodInvocation invocation) throws Throwable {
            if (!claimed.compareAndSet(false, true)) {
                return null;
            }
            Runnable leave = deferred.enter();
            try {
                Object result = run.<@Nullable Object>during(invocation::proceed);
                if (result instanceof Future<?> future) {
                    // Spring waits for it on this thread too.
                    future.get();
                }
                return result;
            } catch (Throwable failure) {
                run.attempt.failed(
                        failure instanceof ExecutionException && failure.getCause() != null
                                ? failure.getCause()
                                : failure);
                throw failure;
            } finally {
                leave.run();
                deferred.end();
            }
        }
    }
}
