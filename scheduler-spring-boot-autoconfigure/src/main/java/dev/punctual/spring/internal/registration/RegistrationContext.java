package dev.punctual.spring.internal.registration;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells the scheduler which task the registrar is passing it. {@code TaskScheduler} has no parameter for that, and the
 * {@code Runnable}'s identity will not do, since a proxy on the way (ShedLock's, for one) may swap it. So this travels
 * beside the call, on its thread, and only that thread touches it.
 */
final class RegistrationContext {

    private static final ThreadLocal<@Nullable RegistrationContext> CURRENT = new ThreadLocal<>();

    private final TaskAdmission admission;
    private final DeclaredTask declaration;
    private boolean taken;

    /**
     * Describes a task.
     *
     * @param admission of the registrar's context, which may be a child of the scheduler's
     *
     */
    RegistrationContext(TaskAdmission admission, DeclaredTask declaration) {
        this.admission = admission;
        this.declaration = declaration;
    }

    /** Returns what this thread is handing over, once: a trigger or decorator may schedule work of its own. */
    static @Nullable RegistrationContext take() {
        RegistrationContext current = CURRENT.get();
        if (current == null || current.taken) {
            return null;
        }
        current.taken = true;
        return current;
    }

    <T extends @Nullable Object> T during(Supplier<T> call) {
        RegistrationContext outer = CURRENT.get();
        CURRENT.set(this);
        try {
            return call.get();
        } finally {
            CURRENT.set(outer);
        }
    }

    /** Says whether the call reached a scheduler of ours. */
    boolean wasTaken() {
        return taken;
    }

    TaskAdmission admission() {
        return admission;
    }

    DeclaredTask declaration() {
        return declaration;
    }
}
