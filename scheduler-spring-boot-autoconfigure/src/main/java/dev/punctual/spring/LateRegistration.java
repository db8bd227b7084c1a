package dev.punctual.spring;

import static dev.punctual.spring.SchedulerConfiguration.BROKER_SCHEDULER;
import static dev.punctual.spring.SchedulerConfiguration.EXECUTOR;
import static org.springframework.scheduling.config.TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;

import dev.punctual.spring.internal.registration.ProcessorRegistration;
import java.util.List;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.Ordered;
import org.springframework.core.io.ResourceLoader;
import org.springframework.core.task.AsyncTaskExecutor;

/**
 * Adds what stock Spring would not have had: a scheduler and a processor of {@code @Scheduled} where nothing says
 * {@code @EnableScheduling}. It runs after every configuration class has been read, so no library's condition sees these
 * beans, and each library ends as it would without us.
 */
final class LateRegistration implements BeanDefinitionRegistryPostProcessor, Ordered {

    /** Boot's default for Spring Integration, made by the same builder as the scheduler that we stand in for. */
    private static final String INTEGRATION_DEFAULT =
            "IntegrationAutoConfiguration$IntegrationTaskSchedulerConfiguration";

    private static final String BOOTS_ASYNC_CONFIGURER = "applicationTaskExecutorAsyncConfigurer";

    private final ResourceLoader resources;

    LateRegistration(ResourceLoader resources) {
        this.resources = resources;
    }

    /** Before the post-processors with which ShedLock and Spring Integration add a scheduler where they find none. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
        if (AotDetector.useGeneratedArtifacts()) {
            return;
        }
        ProcessorRegistration.apply(beans, resources);
        if (isIntegrationsDefault(beans)) {
            registry.removeBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME);
            registry.registerBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME, scheduler());
            if (!beans.containsBeanDefinition(BROKER_SCHEDULER)) {
                RootBeanDefinition executor = madeBy(EXECUTOR, AsyncTaskExecutor.class);
                executor.addQualifier(
                        new AutowireCandidateQualifier(Qualifier.class, DEFAULT_TASK_SCHEDULER_BEAN_NAME));
                registry.registerBeanDefinition(EXECUTOR, executor);
            }
        } else if (SchedulerConfiguration.ownSchedulers(beans).isEmpty()) {
            registry.registerBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME, scheduler());
        }
        // Without us the broker's is the only TaskScheduler, so injection by type must not become ambiguous.
        if (beans.containsBeanDefinition(BROKER_SCHEDULER) && isOurs(beans)) {
            beans.getBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME).setPrimary(true);
        }
        // Where Boot chooses the executor of @Async, ours is needed only by name, and would make injection ambiguous.
        if (beans.containsBeanDefinition(EXECUTOR) && beans.containsBeanDefinition(BOOTS_ASYNC_CONFIGURER)) {
            ((AbstractBeanDefinition) beans.getBeanDefinition(EXECUTOR)).setDefaultCandidate(false);
        }
    }

    /** Beside another scheduler, stock Spring runs tasks on Integration's or on that one; both are left as they are. */
    private static boolean isIntegrationsDefault(ConfigurableListableBeanFactory beans) {
        return SchedulerConfiguration.ownSchedulers(beans).equals(List.of(DEFAULT_TASK_SCHEDULER_BEAN_NAME))
                && beans.containsBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                && String.valueOf(beans.getBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                                .getFactoryBeanName())
                        .endsWith(INTEGRATION_DEFAULT);
    }

    private static boolean isOurs(ConfigurableListableBeanFactory beans) {
        return beans.containsBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                && SchedulerConfiguration.class
                        .getName()
                        .equals(beans.getBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                                .getBeanClassName());
    }

    private static BeanDefinition scheduler() {
        return madeBy(DEFAULT_TASK_SCHEDULER_BEAN_NAME, PunctualTaskScheduler.class);
    }

    private static RootBeanDefinition madeBy(String beanMethod, Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(SchedulerConfiguration.class);
        definition.setUniqueFactoryMethodName(beanMethod);
        definition.setTargetType(type);
        definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        return definition;
    }
}
