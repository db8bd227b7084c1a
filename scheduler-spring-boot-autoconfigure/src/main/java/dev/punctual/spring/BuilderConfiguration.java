package dev.punctual.spring;

import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.PunctualProperties.Pool;
import dev.punctual.spring.internal.registration.SchedulerOptions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.task.TaskSchedulingProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;

/** The builder: first the properties, then whatever would have configured Spring's scheduler, then our customizers. */
@Configuration(proxyBeanMethods = false)
class BuilderConfiguration {

    @Bean
    @ConditionalOnMissingBean
    PunctualTaskSchedulerBuilder punctualTaskSchedulerBuilder(
            PunctualProperties properties,
            BeanFactory beans,
            Environment environment,
            ObjectProvider<PunctualTaskSchedulerCustomizer> customizers) {
        PunctualProperties.Shutdown shutdown = properties.shutdown();
        boolean sizeIsSet = Stream.of("scheduling.pool.size", "spring.task.scheduling.pool.size")
                .anyMatch(key -> Binder.get(environment).bind(key, String.class).isBound());
        return new PunctualTaskSchedulerBuilder()
                .with(scheduler -> scheduler.core().configure(options -> apply(properties, sizeIsSet, options)))
                .awaitTermination(shutdown.awaitTermination())
                .awaitTerminationPeriod(Objects.requireNonNullElse(shutdown.awaitTerminationPeriod(), Duration.ZERO))
                .with(scheduler -> applyStock(scheduler, beans, environment))
                .customizers(customizers.orderedStream().toList());
    }

    private static void apply(PunctualProperties properties, boolean sizeIsSet, SchedulerOptions options) {
        Pool pool = properties.pool();
        options.poolSize = pool.size() == Pool.UNBOUNDED || (pool.size() == 1 && !sizeIsSet && !pool.virtualThreads())
                ? null
                : pool.size();
        // A maximum that merely follows the size must not make the pool grow back when a customizer lowers that.
        options.maxPoolSize = pool.maxSize() > pool.size() ? pool.maxSize() : 1;
        options.growAfter = pool.growAfter();
        options.keepAlive = pool.keepAlive();
        options.virtualThreads = pool.virtualThreads();
        options.threads.setThreadNamePrefix(properties.threadNamePrefix());
        options.namedPools = properties.pools();
        options.starvationWarning = properties.starvationWarning();
        options.clockCheckInterval = properties.clockCheckInterval();
    }

    /** Goes through Boot's builders, which know what their Boot line does with several {@link TaskDecorator}s. */
    private static void applyStock(PunctualTaskScheduler scheduler, BeanFactory beans, Environment environment) {
        TaskSchedulingProperties twins =
                beans.getBeanProvider(TaskSchedulingProperties.class).getIfAvailable(TaskSchedulingProperties::new);
        SimpleAsyncTaskSchedulerBuilder virtual = bootUsesVirtualThreads(environment)
                ? beans.getBeanProvider(SimpleAsyncTaskSchedulerBuilder.class).getIfUnique()
                : null;
        StockSetterCalls calls = new StockSetterCalls();
        if (virtual != null) {
            StockVirtualThreads standIn = new StockVirtualThreads(scheduler, twins, calls);
            calls.replay(() -> virtual.customizers(List.of()).configure(standIn), () -> virtual.configure(standIn));
            return;
        }
        ThreadPoolTaskSchedulerBuilder pooled = beans.getBeanProvider(ThreadPoolTaskSchedulerBuilder.class)
                .getIfUnique(() -> new ThreadPoolTaskSchedulerBuilder()
                        .taskDecorator(
                                beans.getBeanProvider(TaskDecorator.class).getIfUnique())
                        .customizers(beans.getBeanProvider(ThreadPoolTaskSchedulerCustomizer.class)));
        StockThreadPool standIn = new StockThreadPool(scheduler, twins, calls);
        calls.replay(() -> pooled.customizers(List.of()).configure(standIn), () -> pooled.configure(standIn));
    }

    /** Boot's {@code Threading} says the same, but has moved between Boot lines. */
    private static boolean bootUsesVirtualThreads(Environment environment) {
        return environment.getProperty("spring.threads.virtual.enabled", boolean.class, false)
                && Runtime.version().feature() >= 21;
    }
}
