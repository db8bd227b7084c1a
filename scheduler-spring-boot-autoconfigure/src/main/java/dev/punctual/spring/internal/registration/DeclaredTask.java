package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.spring.internal.outcome.TrackedRun;
import java.time.Duration;
import java.time.Instant;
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

    /** Stands for a configurer's trigger until a scheduler asks it, since a trigger may hold state. */
    static final Schedule TRIGGER_NOT_ASKED = Schedule.custom("not asked", Instant.EPOCH, (due, start, end) -> null);

    /** Where a task comes from. */
    enum Source {
        /** A {@code @Scheduled} method whose work is over when it returns. */
        METHOD,
        /** An {@code @Async} or reactive method, whose work is followed to its end. */
        DEFERRED_METHOD,
        /** A method with ShedLock's annotation, which may be {@code @Async} too. */
        LOCKED_METHOD,
        /** An {@code @Async} method that cannot be followed, since it is woven or its proxy is frozen. */
        UNFOLLOWED_METHOD,
        /** A {@code SchedulingConfigurer}. */
        REGISTRAR,
        /** A call on the scheduler, with no name. */
        CALL,
        /** A call through {@code named(...)}. */
        NAMED_CALL;

        boolean isCall() {
            return this == CALL || this == NAMED_CALL;
        }

        /** A task that nobody named may be a library's, which the application's defaults were not written for. */
        boolean takesDefaults() {
            return this != REGISTRAR && this != CALL;
        }

        boolean isMethod() {
            return this != REGISTRAR && !isCall();
        }

        /** Lets the method's interceptors or subscriber report to each attempt, if it has such. */
        Work follow(Work work) {
            if (this == UNFOLLOWED_METHOD) {
                return Work.handingOver(work);
            }
            return this == DEFERRED_METHOD || this == LOCKED_METHOD
                    ? TrackedRun.around(work, this == LOCKED_METHOD)
                    : work;
        }
    }

    boolean isAnonymous() {
        return name.equals(TaskSpec.ANONYMOUS);
    }

    boolean awaitsTrigger() {
        return schedule.equals(TRIGGER_NOT_ASKED);
    }

    DeclaredTask with(Schedule known) {
        return new DeclaredTask(name, source, known, zone, initialDelay);
    }
}
