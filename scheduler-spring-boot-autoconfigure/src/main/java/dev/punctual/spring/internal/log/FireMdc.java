package dev.punctual.spring.internal.log;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Puts a fire in SLF4J's mapped diagnostic context. Only this class needs that library. */
final class FireMdc {

    private static final String TASK = "scheduling.task";
    private static final String DUE = "scheduling.due";

    private FireMdc() {}

    /** Returns the step that brings back what the keys held before. */
    static Runnable enter(String task, Instant due) {
        String outerTask = MDC.get(TASK);
        String outerDue = MDC.get(DUE);
        MDC.put(TASK, task);
        MDC.put(DUE, due.toString());
        return () -> {
            restore(TASK, outerTask);
            restore(DUE, outerDue);
        };
    }

    private static void restore(String key, @Nullable String value) {
        if (value == null) {
            MDC.remove(key);
        } else {
            MDC.put(key, value);
        }
    }
}
