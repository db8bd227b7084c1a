package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.OtherScheduler;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** What can be learnt of a scheduler that is not Punctual's without changing it. */
final class OtherSchedulers {

    /** The name of a scheduler that is no bean. */
    static final String NO_BEAN = "schedulingConfigurer";

    private OtherSchedulers() {}

    static OtherScheduler describe(TaskScheduler scheduler, ConfigurableListableBeanFactory beans) {
        TaskScheduler bare = withoutLock(scheduler);
        Object executor = bare instanceof ConcurrentTaskScheduler adapter ? adapter.getConcurrentExecutor() : bare;
        String name = nameOf(scheduler, TaskScheduler.class, beans)
                .or(() -> nameOf(executor, ScheduledExecutorService.class, beans))
                .orElse(NO_BEAN);
        return new OtherScheduler(
                name,
                () -> threadsOf(executor),
                run -> bare.schedule(run, bare.getClock().instant()));
    }

    /**
     * Puts a watcher before a scheduler. ShedLock in {@code PROXY_SCHEDULER} mode is kept before the watcher, which so
     * sees the fires that the lock keeps out.
     */
    static TaskScheduler watch(TaskScheduler scheduler, UnaryOperator<TaskScheduler> watcher) {
        TaskScheduler bare = withoutLock(scheduler);
        if (bare.equals(scheduler)) {
            return watcher.apply(scheduler);
        }
        ProxyFactory locked = new ProxyFactory(TaskScheduler.class, new SingletonTargetSource(watcher.apply(bare)));
        locked.addAdvisors(((Advised) scheduler).getAdvisors());
        return (TaskScheduler) locked.getProxy();
    }

    private static TaskScheduler withoutLock(TaskScheduler scheduler) {
        return scheduler instanceof Advised proxy
                        && Stream.of(proxy.getAdvisors())
                                .anyMatch(
                                        advisor -> advisor.getClass().getName().startsWith("net.javacrumbs.shedlock."))
                        && AopProxyUtils.getSingletonTarget(scheduler) instanceof TaskScheduler target
                ? target
                : scheduler;
    }

    @SuppressWarnings("ReferenceEquality")
    private static Optional<String> nameOf(Object bean, Class<?> type, ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanNamesForType(type, false, false))
                .filter(name -> beans.containsSingleton(name) && beans.getBean(name) == bean)
                .findFirst()
                .or(() -> beans.getParentBeanFactory() instanceof ConfigurableListableBeanFactory parent
                        ? nameOf(bean, type, parent)
                        : Optional.empty());
    }

    /** An executor that hides its size is most often the JDK's single thread. */
    private static int threadsOf(Object executor) {
        if (executor instanceof ThreadPoolTaskScheduler scheduler) {
            return threadsOf(scheduler.getScheduledExecutor());
        }
        if (executor instanceof SimpleAsyncTaskScheduler scheduler) {
            return scheduler.isThrottleActive() ? scheduler.getConcurrencyLimit() : Integer.MAX_VALUE;
        }
        return executor instanceof ThreadPoolExecutor pool ? Math.max(1, pool.getCorePoolSize()) : 1;
    }
}
