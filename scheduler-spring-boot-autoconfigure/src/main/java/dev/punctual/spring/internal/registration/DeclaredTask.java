package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Schedule;
import java.time.Duration;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * What the application's code says of a task, before any setting.
 *
 * @param zone null if the task names none
 * @param initialDelay null if the task names none
 */
record DeclaredTask(
        String name,
        Source source,
        Schedule schedule,
        @Nullable ZoneId zone,
        @Nullable Duration initialDelay) {

    /** Where a task comes from. */
    enum Source {
        /** A {@code @Scheduled} method whose work is over when it returns. */
        METHOD,
        /** A {@code @Scheduled} method that is also {@code @Async}. */
        ASYNC_METHOD,
        /** A reactive {@code @Scheduled} method that Spring subscribes to and does not wait for. */
        REACTIVE_METHOD,
        /** A {@code SchedulingConfigurer}. */
        REGISTRAR,
        /** A call on the scheduler. */
        CALL;

        boolean isMethod() {
            return this == METHOD || returnsEarly();
        }

        boolean returnsEarly() {
            return this == ASYNC_METHOD || this == REACTIVE_METHOD;
        }
    }

    boolean isAnonymous() {
        return name.equals(TaskSpec.ANONYMOUS);
    }
}
