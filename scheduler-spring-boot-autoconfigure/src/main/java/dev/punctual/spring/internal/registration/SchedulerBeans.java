package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.OtherScheduler;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.Work;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.config.PunctualProperties;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/**
 * The schedulers of ours that are beans of one context, and the one engine through which its views show them all. Each
 * scheduler announces itself as it is initialised, because a post-processor may then hide it behind a proxy or a wrapper.
 * Any thread may call this; its monitor guards the fields that change.
 */
public final class SchedulerBeans implements DisposableBean {

    private final ConfigurableApplicationContext context;
    private final Map<String, SchedulerCore> byBeanName = new ConcurrentSkipListMap<>();

    /** The scheduler whose engine the views read, once they have asked for it. */
    private volatile @Nullable SchedulerCore shown;

    /** Has the views' engine where no scheduler is ours. It is given no task to run. */
    private @Nullable SchedulerCore watcher;

    public SchedulerBeans(ConfigurableApplicationContext context) {
        this.context = context;
    }

    /** Makes no scheduler until its engine is asked for, so that a customizer can depend on a bean that holds this access. */
    public EngineAccess engineAccess() {
        return new EngineAccess() {
            @Override
            public Engine engine() {
                return shown().engine();
            }

            @Override
            public void onEngine(Consumer<Engine> action) {
                shown().onEngine(action);
            }

            @Override
            public Work work(Runnable task) {
                return shown().work(task);
            }
        };
    }

    /** Returns the zone of a cron task that is given none. */
    public ZoneId clockZone() {
        SchedulerCore main = main();
        return main == null ? ZoneId.systemDefault() : main.clock().getZone();
    }

    @Override
    public synchronized void destroy() {
        if (watcher != null) {
            watcher.engine().shutdownNow();
        }
    }

    synchronized void announce(String beanName, SchedulerCore core) {
        core.claimForViews();

        byBeanName.put(beanName, core);
        if (shown != null) {
            include(beanName, core);
        }
    }

    void showIfNoBean(SchedulerCore core) {
        if (core.claimForViews()) {
            views().ifPresent(access -> access.engine().include(core.engine(), OtherSchedulers.NO_BEAN));
        }
    }

    /** Returns null where there are no views, and in a test on virtual time, which another scheduler does not follow. */
    @Nullable
    Engine watchingEngine() {
        return isOnVirtualTime() ? null : views().map(EngineAccess::engine).orElse(null);
    }

    boolean isOnVirtualTime() {
        return context.getBeanProvider(EngineRenewal.class).getIfAvailable() != null;
    }

    Optional<ManagedTask> findTask(String name) {
        return views().flatMap(access -> access.engine().task(name));
    }

    OtherScheduler describe(TaskScheduler other) {
        return OtherSchedulers.describe(other, context.getBeanFactory());
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isOurs(TaskScheduler scheduler) {
        return scheduler instanceof NamedScheduler
                || PunctualTaskScheduler.class.isAssignableFrom(AopProxyUtils.ultimateTargetClass(scheduler))
                || byBeanName.keySet().stream().anyMatch(name -> context.getBean(name) == scheduler);
    }

    /** They may be a parent context's. */
    private Optional<EngineAccess> views() {
        return Optional.ofNullable(context.getBeanProvider(EngineAccess.class).getIfAvailable());
    }

    private SchedulerCore shown() {
        SchedulerCore known = shown;
        if (known != null) {
            return known;
        }
        // Outside the monitor, since making a bean takes Spring's lock.
        for (String name : context.getBeanNamesForType(PunctualTaskScheduler.class, false, false)) {
            if (!byBeanName.containsKey(name)
                    && (main() == null || name.equals(TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME))) {
                context.getBean(name);
            }
        }
        SchedulerCore chosen = Objects.requireNonNullElseGet(main(), this::newWatcher);
        synchronized (this) {
            if (shown != null) {
                return shown;
            }
            shown = chosen;
            watcher = byBeanName.containsValue(chosen) ? null : chosen;
            byBeanName.forEach((name, core) -> {
                if (!core.equals(chosen)) {
                    include(name, core);
                }
            });
        }
        return chosen;
    }

    private SchedulerCore newWatcher() {
        SchedulerCore core = new SchedulerCore();
        core.adopt(context);
        // The last state is written as this bean is destroyed, so the directory must close later.
        for (String store : context.getBeanNamesForType(StateStore.class, false, false)) {
            for (String self : context.getBeanNamesForType(SchedulerBeans.class, false, false)) {
                context.getBeanFactory().registerDependentBean(store, self);
            }
        }
        core.configure(options -> {
            options.threads.setDaemon(true);
            options.starvationWarning =
                    context.getBean(PunctualProperties.class).starvationWarning();
            options.clockCheckInterval = Duration.ZERO;
        });
        return core;
    }

    private void include(String beanName, SchedulerCore other) {
        other.onEachEngine(engine -> shown().engine().include(engine, beanName));
    }

    private @Nullable SchedulerCore main() {
        SchedulerCore named = byBeanName.get(TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME);
        return named != null ? named : byBeanName.values().stream().findFirst().orElse(null);
    }
}
