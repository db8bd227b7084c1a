package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.spring.PunctualTaskScheduler;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/**
 * The schedulers of ours that are beans of one context. Each announces itself as it is initialised, because a
 * post-processor may then hide it behind a proxy or a wrapper. Any thread may call this.
 */
public final class SchedulerBeans implements DisposableBean {

    private final ListableBeanFactory beans;
    private final Map<String, SchedulerCore> byBeanName = new ConcurrentSkipListMap<>();

    /** Holds the views' engine where no scheduler is ours. Guarded by this object's monitor. */
    private @Nullable SchedulerCore withoutTasks;

    public SchedulerBeans(ListableBeanFactory beans) {
        this.beans = beans;
    }

    void announce(String beanName, SchedulerCore core) {
        byBeanName.put(beanName, core);
    }

    /**
     * Returns access to the one that the views show; the context must define one. It is not made until its engine is
     * asked for, so that its customizers can depend on beans that hold this access.
     */
    public EngineAccess engineAccess() {
        List<String> defined = List.of(beans.getBeanNamesForType(PunctualTaskScheduler.class, false, false));
        return new EngineAccess() {
            @Override
            public Engine engine() {
                return shown(defined).engine();
            }

            @Override
            public void onEngine(Consumer<Engine> action) {
                shown(defined).onEngine(action);
            }
        };
    }

    private SchedulerCore shown(List<String> defined) {
        for (String name : defined) {
            if (!byBeanName.containsKey(name)) {
                beans.getBean(name);
            }
        }
        return main().orElseGet(this::withoutTasks);
    }

    /** Returns the zone of a cron task that is given none. */
    public ZoneId clockZone() {
        return main().map(core -> core.clock().getZone()).orElseGet(ZoneId::systemDefault);
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isOurs(TaskScheduler scheduler) {
        return scheduler instanceof NamedScheduler
                || PunctualTaskScheduler.class.isAssignableFrom(AopProxyUtils.ultimateTargetClass(scheduler))
                || byBeanName.keySet().stream().anyMatch(name -> beans.getBean(name) == scheduler);
    }

    private Optional<SchedulerCore> main() {
        return Optional.ofNullable(byBeanName.get(TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME))
                .or(() -> byBeanName.values().stream().findFirst());
    }

    private synchronized SchedulerCore withoutTasks() {
        if (withoutTasks == null) {
            withoutTasks = new SchedulerCore();
            withoutTasks.keepStateIn(beans.getBeanProvider(StateStore.class).getIfAvailable());
        }
        return withoutTasks;
    }

    @Override
    public synchronized void destroy() {
        if (withoutTasks != null) {
            withoutTasks.engine().shutdownNow();
        }
    }
}
