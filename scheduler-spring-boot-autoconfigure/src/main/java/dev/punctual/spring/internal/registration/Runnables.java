package dev.punctual.spring.internal.registration;

import java.lang.reflect.Field;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.util.ReflectionUtils;

/** Looks inside the wrappers that Spring puts around a task, which have no accessor for it. */
public final class Runnables {

    /** A field that a later Spring no longer has is left out, and tasks are then named after the wrapper. */
    private static final List<Field> WRAPPED = Stream.of(
                    new Task(() -> {}).getRunnable().getClass(), DelegatingErrorHandlingRunnable.class)
            .flatMap(wrapper -> Stream.of(wrapper.getDeclaredFields()))
            .filter(field -> field.getType() == Runnable.class && field.trySetAccessible())
            .toList();

    private Runnables() {}

    public static List<Field> wrappedFields() {
        return WRAPPED;
    }

    static Runnable unwrap(Runnable task) {
        for (Field field : WRAPPED) {
            if (field.getDeclaringClass().isInstance(task)
                    && ReflectionUtils.getField(field, task) instanceof Runnable inner) {
                return unwrap(inner);
            }
        }
        return task;
    }
}
