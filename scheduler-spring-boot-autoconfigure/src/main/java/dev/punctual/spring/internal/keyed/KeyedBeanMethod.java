package dev.punctual.spring.internal.keyed;

import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.registration.TaskNames;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.support.DefaultScheduledTaskObservationConvention;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.scheduling.support.ScheduledTaskObservationDocumentation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A {@link KeyedTask} method. Its bean is looked up for each run, so it may be lazy, or not yet made at a put. */
record KeyedBeanMethod(String name, String beanName, Method method) {

    /**
     * Finds the methods by the types of the beans, and makes none of those.
     *
     * @throws InvalidSettingException if one cannot be a keyed task, or the names of two would be confused
     */
    static Collection<KeyedBeanMethod> findAll(ConfigurableListableBeanFactory beans) {
        List<KeyedBeanMethod> found = new ArrayList<>();
        Map<Class<?>, Map<Method, KeyedTask>> byType = new HashMap<>();
        for (String beanName : beans.getBeanNamesForType(Object.class, true, false)) {
            Class<?> type = ScopedProxyUtils.isScopedTarget(beanName) ? null : typeOf(beanName, beans);
            if (type == null
                    || type.getName().startsWith("org.springframework.")
                    || !AnnotationUtils.isCandidateClass(type, KeyedTask.class)) {
                continue;
            }
            byType.computeIfAbsent(type, KeyedBeanMethod::annotatedMethods).forEach((method, annotation) -> {
                KeyedBeanMethod next = new KeyedBeanMethod(annotation.value(), beanName, method);
                next.check(type, found);
                found.add(next);
            });
        }
        return found;
    }

    /** Calls the method through any proxy, with the observation that Spring gives a {@code @Scheduled} method. */
    void invoke(String key, BeanFactory beans, ObservationRegistry observations) {
        Object bean = beans.getBean(beanName);
        Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
        ScheduledTaskObservationContext context = new ScheduledTaskObservationContext(bean, method);
        ScheduledTaskObservationDocumentation.TASKS_SCHEDULED_EXECUTION
                .observation(null, new DefaultScheduledTaskObservationConvention(), () -> context, observations)
                .observe(() -> {
                    ReflectionUtils.invokeMethod(invocable, bean, key);
                    context.setComplete(true);
                });
    }

    InvalidSettingException refusal(String problem, String fix) {
        return new InvalidSettingException(
                "The @KeyedTask method " + ClassUtils.getQualifiedMethodName(method) + " " + problem + ".", fix);
    }

    private static Map<Method, KeyedTask> annotatedMethods(Class<?> type) {
        MethodIntrospector.MetadataLookup<KeyedTask> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, KeyedTask.class);
        return MethodIntrospector.selectMethods(type, lookup);
    }

    private static @Nullable Class<?> typeOf(String beanName, ConfigurableListableBeanFactory beans) {
        String target = ScopedProxyUtils.getTargetBeanName(beanName);
        Class<?> type = beans.containsSingleton(beanName) && !beans.containsBeanDefinition(target)
                ? AutoProxyUtils.determineTargetClass(beans, beanName)
                : beans.getType(beans.containsBeanDefinition(target) ? target : beanName, false);
        return type == null ? null : ClassUtils.getUserClass(type);
    }

    private void check(Class<?> type, List<KeyedBeanMethod> others) {
        try {
            TaskNames.check(name);
        } catch (IllegalArgumentException bad) {
            throw refusal("has a bad name", String.valueOf(bad.getMessage()));
        }
        if (method.getReturnType() != void.class
                || !List.of(method.getParameterTypes()).equals(List.of(String.class))) {
            throw refusal("has the wrong signature", "Let it take one String, the key, and return void.");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(type, Async.class)) {
            throw refusal(
                    "is @Async, and would return before its work ends",
                    "Remove @Async, and give it a pool with @TaskOptions.");
        }
        for (KeyedBeanMethod other : others) {
            if ((name + ".").startsWith(other.name + ".") || other.name.startsWith(name + ".")) {
                throw refusal(
                        "is named '" + name + "', and a method of bean '" + other.beanName + "' is named '" + other.name
                                + "', so their keys could have one name",
                        "Rename one of them.");
            }
        }
    }
}
