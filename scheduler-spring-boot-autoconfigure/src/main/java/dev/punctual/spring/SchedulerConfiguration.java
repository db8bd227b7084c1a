package dev.punctual.spring;

import static org.springframework.scheduling.config.TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.registration.SchedulerOptions;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionMessage;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.ConfigurationCondition.ConfigurationPhase;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.function.SingletonSupplier;

/**
 * The {@code taskScheduler} bean, declared where and when Boot declares its own under {@code @EnableScheduling}, whether
 * or not anything says that. So a library's scheduler that comes earlier wins, and one that comes later finds ours.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(SchedulerConfiguration.OnNoOwnScheduler.class)
class SchedulerConfiguration {

    /** The STOMP broker declares this for its heartbeats; the application did not ask for its tasks to move there. */
    static final String BROKER_SCHEDULER = "messageBrokerTaskScheduler";

    static final String EXECUTOR = "punctualTaskExecutor";

    @Bean(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
    static PunctualTaskScheduler taskScheduler(
            PunctualTaskSchedulerBuilder builder, ConfigurableListableBeanFactory beans) {
        PunctualTaskScheduler scheduler = builder.build();
        // With Spring Integration too, Boot would have given tasks its default scheduler, and not the broker's.
        if (beans.containsBeanDefinition(BROKER_SCHEDULER) && !hasIntegration(beans)) {
            scheduler.core().configure(options -> sizeAsTheBroker(options, beans));
        }
        return scheduler;
    }

    /**
     * Boot's scheduler is also an executor, which decides where an unqualified {@code @Async} method runs. This bean
     * takes that part. Beside a broker, or with no {@code @EnableScheduling}, Boot makes no scheduler, and a further
     * executor would move those methods off the application's only one.
     */
    @Bean(EXECUTOR)
    @Qualifier(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
    @ConditionalOnBean(value = ScheduledAnnotationBeanPostProcessor.class, search = SearchStrategy.CURRENT)
    @ConditionalOnMissingBean(name = BROKER_SCHEDULER)
    static AsyncTaskExecutor punctualTaskExecutor(BeanFactory beans) {
        Supplier<TaskScheduler> scheduler =
                SingletonSupplier.of(() -> beans.getBean(DEFAULT_TASK_SCHEDULER_BEAN_NAME, TaskScheduler.class));
        return task -> scheduler.get().schedule(task, Instant.EPOCH);
    }

    static boolean hasIntegration(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames())
                .anyMatch(name -> name.endsWith(".IntegrationAutoConfiguration"));
    }

    /** Returns the names of the beans for which Boot's scheduler would back off, but for the broker's. */
    private static List<String> ownSchedulers(ConfigurableListableBeanFactory beans) {
        Stream<String> byType = Stream.of(TaskScheduler.class, ScheduledExecutorService.class)
                .flatMap(type ->
                        Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)));
        Stream<String> byName = Stream.of(DEFAULT_TASK_SCHEDULER_BEAN_NAME).filter(beans::containsLocalBean);
        return Stream.concat(byType, byName)
                .filter(name -> !name.equals(BROKER_SCHEDULER))
                .distinct()
                .toList();
    }

    private static void sizeAsTheBroker(SchedulerOptions options, ConfigurableListableBeanFactory beans) {
        if (options.poolSize == null && !options.virtualThreads) {
            options.poolSize = threadsOfTheBroker(beans);
            Log.info("Without Punctual, tasks would run on the STOMP broker's scheduler, so Punctual's gets as many"
                    + " threads: " + options.poolSize + ". Set scheduling.pool.size for another number.");
        }
    }

    /** Spring's own is not made to be asked: it needs the broker's configurers, which may be waiting for our bean. */
    private static int threadsOfTheBroker(ConfigurableListableBeanFactory beans) {
        boolean isSprings = beans.getBeanDefinition(BROKER_SCHEDULER) instanceof AnnotatedBeanDefinition definition
                && definition.getFactoryMethodMetadata() != null
                && definition.getFactoryMethodMetadata().getDeclaringClassName().startsWith("org.springframework.");
        return !isSprings
                        && beans.getBean(BROKER_SCHEDULER) instanceof ThreadPoolTaskScheduler own
                        && own.getScheduledExecutor() instanceof ThreadPoolExecutor pool
                ? pool.getCorePoolSize()
                : Runtime.getRuntime().availableProcessors();
    }

    static final class OnNoOwnScheduler extends SpringBootCondition implements ConfigurationCondition {

        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            List<String> own = ownSchedulers(Objects.requireNonNull(context.getBeanFactory()));
            ConditionMessage.Builder message = ConditionMessage.forCondition("Punctual's scheduler");
            return own.isEmpty()
                    ? ConditionOutcome.match(
                            message.didNotFind("another scheduler").atAll())
                    : ConditionOutcome.noMatch(
                            message.found("scheduler", "schedulers").items(own));
        }
    }
}
