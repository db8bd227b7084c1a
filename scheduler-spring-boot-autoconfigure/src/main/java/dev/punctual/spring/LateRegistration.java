package dev.punctual.spring;

import static dev.punctual.spring.SchedulerConfiguration.BROKER_SCHEDULER;
import static dev.punctual.spring.SchedulerConfiguration.EXECUTOR;
import static org.springframework.scheduling.config.TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;

import dev.punctual.spring.internal.registration.ProcessorRegistration;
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
 * Settles what depends on every configuration class, so it runs once they have all been read: whether Punctual must
 * switch {@code @Scheduled} on, and how our beans rank beside those that libraries have added.
 */
final class LateRegistration implements BeanDefinitionRegistryPostProcessor, Ordered {

    private static final String BOOTS_ASYNC_CONFIGURER = "applicationTaskExecutorAsyncConfigurer";

    private final ResourceLoader resources;

    LateRegistration(ResourceLoader resources) {
        this.resources = resources;
    }

    /** Before the post-processors of libraries, so that they see the context as it is under the annotation. */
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
        // Under Spring Integration stock has a scheduler, and so an executor, even with no @EnableScheduling.
        if (isOurs(beans)
                && SchedulerConfiguration.hasIntegration(beans)
                && !beans.containsBeanDefinition(EXECUTOR)
                && !beans.containsBeanDefinition(BROKER_SCHEDULER)) {
            registry.registerBeanDefinition(EXECUTOR, executor());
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

    private static boolean isOurs(ConfigurableListableBeanFactory beans) {
        return beans.containsBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                && SchedulerConfiguration.class
                        .getName()
                        .equals(beans.getBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
                                .getBeanClassName());
    }

    private static BeanDefinition executor() {
        RootBeanDefinition definition = new RootBeanDefinition(SchedulerConfiguration.class);
        definition.setUniqueFactoryMethodName(EXECUTOR);
        definition.setTargetType(AsyncTaskExecutor.class);
        definition.addQualifier(new AutowireCandidateQualifier(Qualifier.class, DEFAULT_TASK_SCHEDULER_BEAN_NAME));
        definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        return definition;
    }
}
