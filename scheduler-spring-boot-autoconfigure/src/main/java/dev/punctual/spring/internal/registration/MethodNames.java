package dev.punctual.spring.internal.registration;

import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.config.InvalidSettingException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Names the {@code @Scheduled} methods of one context. Each annotation on each bean gets a name of its own, and a bean
 * that is made again (a prototype, or one in refresh scope) gets the names that it had. Any thread may call this.
 */
public final class MethodNames {

    private record Origin(String beanName, Method method, Scheduled annotation) {
        @Override
        public String toString() {
            return "method " + method.getName() + " of bean '" + beanName + "'";
        }
    }

    private final BeanFactory beans;

    /** Guarded by this object's monitor. */
    private final Map<String, Origin> owners = new HashMap<>();

    public MethodNames(BeanFactory beans) {
        this.beans = beans;
    }

    /**
     * Returns the name of one schedule on a method. Ask for those of one method in the order written.
     *
     * @throws InvalidSettingException if the method's {@link TaskName} is not valid, or is another method's
     */
    public String nameOf(String beanName, Class<?> beanClass, Method method, Scheduled annotation) {
        Origin origin = new Origin(beanName, method, annotation);
        TaskName given = AnnotatedElementUtils.findMergedAnnotation(method, TaskName.class);
        if (given == null) {
            return claim(TaskNames.derive(owner(beanName, beanClass), method.getName()), origin);
        }
        if (!TaskNames.isValid(given.value())) {
            throw new InvalidSettingException(
                    "@TaskName(\"" + given.value() + "\") on " + origin + " is not valid.",
                    "Write a name of " + TaskNames.RULE + ".");
        }
        return claimGiven(given.value(), origin);
    }

    /** An inner bean's name holds a hash code, which would differ between replicas and between starts. */
    private String owner(String beanName, Class<?> beanClass) {
        if (ScopedProxyUtils.isScopedTarget(beanName)) {
            return ScopedProxyUtils.getOriginalBeanName(beanName);
        }
        return beans.containsBean(beanName) ? beanName : TaskNames.ownerFor(beanClass.getName());
    }

    private synchronized String claimGiven(String name, Origin origin) {
        Origin owner = owners.getOrDefault(name, origin);
        if (!owner.beanName().equals(origin.beanName()) || !owner.method().equals(origin.method())) {
            throw new InvalidSettingException(
                    "The task name '" + name + "' belongs to both " + owner + " and " + origin + ".",
                    "Give each its own @TaskName. Without the annotation, a task is named after its bean and method.");
        }
        return claim(name, origin);
    }

    private synchronized String claim(String stem, Origin origin) {
        String name = stem;
        for (int next = 2; !owners.computeIfAbsent(name, free -> origin).equals(origin); next++) {
            name = stem + "-" + next;
        }
        return name;
    }
}
