package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.internal.config.InvalidSettingException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Names the tasks of one context. Each {@code @Scheduled} annotation on each bean gets a name of its own, and a bean that
 * is made again (a prototype, or one in refresh scope) gets the names that it had. A task from code is named after its
 * class, or after the method that first schedules its lambda, and a poller of Spring Integration after its endpoint. Any
 * thread may call this.
 */
public final class TaskNamer {

    /** Classes can be generated without end, as scripts are. Tasks of those past this many stay anonymous. */
    private static final int MOST_NAMES_FROM_CODE = 1_000;

    private static final int LONGEST_STEM_FROM_CODE = 190;

    private static final Pattern PASS_TASKS_ON =
            Pattern.compile("(java|jdk|org\\.springframework\\.(scheduling|aop|cglib)"
                    + "|net\\.javacrumbs\\.shedlock|dev\\.punctual\\.spring\\.internal\\.registration)\\.");

    private record Origin(String beanName, Method method, Scheduled annotation) {
        @Override
        public String toString() {
            return "method " + method.getName() + " of bean '" + beanName + "'";
        }
    }

    private final BeanFactory beans;

    /** Guarded by this object's monitor. */
    private final Map<String, Object> owners = new HashMap<>();

    /** By the name of the class, method or endpoint, so that no class loader is kept. Written under this object's monitor. */
    private final Map<String, String> fromCode = new ConcurrentHashMap<>();

    public TaskNamer(BeanFactory beans) {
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

    /** Returns the name of a repeating task that was given none. Call it on the thread that schedules the task. */
    String nameOf(Runnable task) {
        Runnable code = Runnables.unwrap(task);
        Optional<String> poller = IntegrationPollers.beanNameOf(code);
        if (poller.isPresent()) {
            return nameOf("poller " + poller.get(), () -> TaskNames.mend(poller.get()));
        }
        Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(code));
        String key = code instanceof ScheduledMethodRunnable ? code.toString() : type.getName();
        return nameOf(key, () -> stemFor(code, type));
    }

    private String nameOf(String key, Supplier<String> stem) {
        String known = fromCode.get(key);
        if (known != null) {
            return known;
        }
        return fromCode.size() < MOST_NAMES_FROM_CODE ? claimForCode(key, stem.get()) : TaskSpec.ANONYMOUS;
    }

    private static String stemFor(Runnable code, Class<?> type) {
        if (code instanceof ScheduledMethodRunnable call) {
            return TaskNames.derive(
                    ownerFor(call.getMethod().getDeclaringClass()),
                    call.getMethod().getName());
        }
        if (!type.isHidden() && !type.isSynthetic() && !type.isAnonymousClass() && !Proxy.isProxyClass(type)) {
            return TaskNames.mend(ownerFor(type));
        }
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.filter(frame -> !passesTasksOn(frame.getDeclaringClass()))
                        .findFirst())
                .map(caller ->
                        TaskNames.derive(ownerFor(caller.getDeclaringClass()), asWritten(caller.getMethodName())))
                .orElse("task");
    }

    private static boolean passesTasksOn(Class<?> type) {
        return TaskScheduler.class.isAssignableFrom(type)
                || PASS_TASKS_ON.matcher(type.getName()).lookingAt();
    }

    /** The compilers call the body of a lambda {@code lambda$start$0} or {@code start$lambda$0}. */
    private static String asWritten(String method) {
        return method.replaceAll("^(lambda\\$)+|\\$.*|[<>]", "");
    }

    private static String ownerFor(Class<?> type) {
        return type.isAnonymousClass()
                ? ownerFor(Objects.requireNonNull(type.getEnclosingClass()))
                : StringUtils.uncapitalizeAsProperty(type.getSimpleName());
    }

    private synchronized String claimForCode(String key, String stem) {
        String name = claim(stem.substring(0, Math.min(stem.length(), LONGEST_STEM_FROM_CODE)), "a task of " + key);
        fromCode.put(key, name);
        return name;
    }

    /** An inner bean's name holds a hash code, which would differ between replicas and between starts. */
    private String owner(String beanName, Class<?> beanClass) {
        if (ScopedProxyUtils.isScopedTarget(beanName)) {
            return ScopedProxyUtils.getOriginalBeanName(beanName);
        }
        return beans.containsBean(beanName) ? beanName : TaskNames.ownerFor(beanClass.getName());
    }

    private synchronized String claimGiven(String name, Origin origin) {
        Object owner = owners.getOrDefault(name, origin);
        if (owner instanceof Origin other
                && !(other.beanName().equals(origin.beanName())
                        && other.method().equals(origin.method()))) {
            throw new InvalidSettingException(
                    "The task name '" + name + "' belongs to both " + owner + " and " + origin + ".",
                    "Give each its own @TaskName. Without the annotation, a task is named after its bean and method.");
        }
        if (!(owner instanceof Origin)) {
            // The name was chosen for this method, so it shares it rather than take a number.
            owners.remove(name);
        }
        return claim(name, origin);
    }

    private synchronized String claim(String stem, Object origin) {
        String name = stem;
        for (int next = 2;
                TaskNames.isReserved(name)
                        || !owners.computeIfAbsent(name, free -> origin).equals(origin);
                next++) {
            name = stem + "-" + next;
        }
        return name;
    }
}
