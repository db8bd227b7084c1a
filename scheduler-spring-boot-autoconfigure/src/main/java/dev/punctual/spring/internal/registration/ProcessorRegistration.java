package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfiguration;
import org.springframework.util.StringUtils;

/**
 * Puts {@link NamingProcessor} in the place of Spring's processor, or adds it where there is none. Spring's is found by
 * type, since its bean name differs between Spring 6 and 7, and the name is kept. An application's own is left alone,
 * and a parent's does not count, since it would not see this context's beans.
 */
public final class ProcessorRegistration {

    /** The processor's bean name where Punctual has switched scheduling on. */
    static final String SWITCHED_ON = "punctualScheduledAnnotationProcessor";

    private ProcessorRegistration() {}

    /** Changes the bean definitions of a context, all of whose configuration classes have been read. */
    public static void apply(ConfigurableListableBeanFactory beans, ResourceLoader resources) {
        BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
        Environment environment =
                beans.getBean(ConfigurableApplicationContext.ENVIRONMENT_BEAN_NAME, Environment.class);
        String[] processors = beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false);
        if (processors.length == 0 && maySwitchOn(beans, environment, resources)) {
            registry.registerBeanDefinition(SWITCHED_ON, infrastructure(NamingProcessor.class));
            registry.registerBeanDefinition("punctualEagerScheduledBeans", infrastructure(EagerScheduledBeans.class));
        }
        for (String name : processors) {
            if (registry.containsBeanDefinition(name) && isSpringsOwn(registry.getBeanDefinition(name))) {
                replace(registry, name);
            } else {
                liveWith(name, beans, environment);
            }
        }
    }

    private static boolean maySwitchOn(
            ConfigurableListableBeanFactory beans, Environment environment, ResourceLoader resources) {
        if (StringUtils.hasText(
                Binder.get(environment).bind("scheduling.enabled", String.class).orElse(""))) {
            return true;
        }
        Optional<String> inactive = new InactiveSchedulingSearch(beans, environment, resources).find();
        inactive.ifPresent(
                type -> Log.info(
                        "@Scheduled methods stay off, because @EnableScheduling is on " + type
                                + ", which a profile or a condition has switched off. Set scheduling.enabled=true to run them anyway."));
        return inactive.isEmpty();
    }

    private static RootBeanDefinition infrastructure(Class<?> type) {
        RootBeanDefinition definition = new RootBeanDefinition(type);
        definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
        return definition;
    }

    /** The first is from {@code @EnableScheduling}, the second from XML's {@code <task:annotation-driven>}. */
    private static boolean isSpringsOwn(BeanDefinition definition) {
        return SchedulingConfiguration.class.getName().equals(definition.getFactoryBeanName())
                || (ScheduledAnnotationBeanPostProcessor.class.getName().equals(definition.getBeanClassName())
                        && definition.getRole() == BeanDefinition.ROLE_INFRASTRUCTURE);
    }

    private static void replace(BeanDefinitionRegistry registry, String name) {
        RootBeanDefinition replacement = infrastructure(NamingProcessor.class);
        replacement.setPropertyValues(registry.getBeanDefinition(name).getPropertyValues());
        registry.removeBeanDefinition(name);
        registry.registerBeanDefinition(name, replacement);
    }

    /** Behind another processor, a method that is {@code @Async} or bound for another scheduler goes unnoticed. */
    private static void liveWith(String name, ConfigurableListableBeanFactory beans, Environment environment) {
        String fact = "The application has a ScheduledAnnotationBeanPostProcessor of its own (bean '" + name + "')";
        if (TaskSettingsSource.anyClusterScope(environment) || anyOptionsSayCluster(beans, environment)) {
            throw new InvalidSettingException(
                    fact + ", behind which cluster scope cannot be promised.",
                    "Remove that bean, or the settings and @TaskOptions that say scope: cluster.");
        }
        Log.info(fact + ". Its tasks are named className.method, @TaskName is not read, and settings reach only the"
                + " tasks that run on Punctual's scheduler.");
    }

    private static boolean anyOptionsSayCluster(ConfigurableListableBeanFactory beans, Environment environment) {
        return Stream.of(beans.getBeanDefinitionNames())
                .flatMap(bean -> Optional.ofNullable(beans.getType(bean, false)).stream())
                .flatMap(type -> EagerScheduledBeans.scheduledMethodsOf(type).stream())
                .flatMap(method -> AnnotatedElementUtils.findAllMergedAnnotations(method, TaskOptions.class).stream())
                .anyMatch(options ->
                        environment.resolvePlaceholders(options.scope()).strip().equalsIgnoreCase("cluster"));
    }
}
