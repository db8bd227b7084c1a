package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;

/**
 * Puts {@link NamingProcessor} in the place of Spring's processor. That is found by type, since its bean name differs
 * between Spring 6 and 7, and the name is kept, since Boot's conditions look for it. An application's own is left
 * alone.
 */
public final class ProcessorReplacement implements BeanDefinitionRegistryPostProcessor {

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        ListableBeanFactory beans = (ListableBeanFactory) registry;
        for (String name : beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false)) {
            if (registry.containsBeanDefinition(name) && isSpringsOwn(registry.getBeanDefinition(name))) {
                replace(registry, name);
            } else if (!beans.isTypeMatch(name, NamingProcessor.class)) {
                // Processing ahead of time leaves ours in place already.
                liveWith(name, beans.getBean(Environment.class));
            }
        }
    }

    /** The first is from {@code @EnableScheduling}, the second from XML's {@code <task:annotation-driven>}. */
    private static boolean isSpringsOwn(BeanDefinition definition) {
        return SchedulingConfiguration.class.getName().equals(definition.getFactoryBeanName())
                || (ScheduledAnnotationBeanPostProcessor.class.getName().equals(definition.getBeanClassName())
                        && definition.getRole() == BeanDefinition.ROLE_INFRASTRUCTURE);
    }

    private static void replace(BeanDefinitionRegistry registry, String name) {
        RootBeanDefinition replacement = new RootBeanDefinition(NamingProcessor.class);
        replacement.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        replacement.setPropertyValues(registry.getBeanDefinition(name).getPropertyValues());
        registry.removeBeanDefinition(name);
        registry.registerBeanDefinition(name, replacement);
    }

    /** Behind another processor, a method that is {@code @Async} or bound for another scheduler goes unnoticed. */
    private static void liveWith(String name, Environment environment) {
        String fact = "The application has a ScheduledAnnotationBeanPostProcessor of its own (bean '" + name + "')";
        if (TaskSettingsSource.anyClusterScope(environment)) {
            throw new InvalidSettingException(
                    fact + ", behind which cluster scope cannot be promised.",
                    "Remove that bean, or the settings that say scope: cluster.");
        }
        Log.info(fact + ". Its tasks are named className.method, @TaskName is not read, and settings reach only the"
                + " tasks that run on Punctual's scheduler.");
    }
}
