package dev.punctual.spring.internal.registration;

import java.lang.reflect.Method;
import java.util.Set;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Keeps beans with {@code @Scheduled} methods from lazy initialisation, as Boot does under {@code @EnableScheduling}. */
public final class EagerScheduledBeans implements LazyInitializationExcludeFilter {

    @Override
    public boolean isExcluded(String beanName, BeanDefinition definition, Class<?> beanType) {
        return !scheduledMethodsOf(beanType).isEmpty();
    }

    static Set<Method> scheduledMethodsOf(Class<?> beanType) {
        Class<?> type = ClassUtils.getUserClass(beanType);
        if (!AnnotationUtils.isCandidateClass(type, Scheduled.class)) {
            return Set.of();
        }
        ReflectionUtils.MethodFilter isScheduled =
                method -> MergedAnnotations.from(method).isPresent(Scheduled.class);
        return MethodIntrospector.selectMethods(type, isScheduled);
    }
}
