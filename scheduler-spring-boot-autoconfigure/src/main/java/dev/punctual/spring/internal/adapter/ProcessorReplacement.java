package dev.punctual.spring.internal.adapter;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/**
 * Puts {@link NamingProcessor} in the place of Spring's processor. That is found by type, since its bean name differs
 * between Spring 6 and 7, and the name is kept, since Boot's conditions look for it. An application's own is left alone.
 */
public final class ProcessorReplacement implements BeanDefinitionRegistryPostProcessor {

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        ListableBeanFactory beans = (ListableBeanFactory) registry;
        for (String name : beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false)) {
            if (registry.containsBeanDefinition(name) && isSpringsOwn(registry.getBeanDefinition(name))) {
                RootBeanDefinition replacement = new RootBeanDefinition(NamingProcessor.class);
                replacement.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
                replacement.setPropertyValues(registry.getBeanDefinition(name).getPropertyValues());
                registry.removeBeanDefinition(name);
                registry.registerBeanDefinition(name, replacement);
            }
        }
    }

    /** The first is from {@code @EnableScheduling}, the second from XML's {@code <task:annotation-driven>}. */
    private static boolean isSpringsOwn(BeanDefinition definition) {
        return SchedulingConfiguration.class.getName().equals(definition.getFactoryBeanName())
                || (ScheduledAnnotationBeanPostProcessor.class.getName().equals(definition.getBeanClassName())
                        && !definition.hasConstructorArgumentValues());
    }
}
