package dev.punctual.spring.test;

import dev.punctual.internal.engine.Checkpoint;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;

/** Takes a cached context's time and tasks back to how its first test found them. */
final class Rewinder {

    static final String BEAN_NAME = "punctualRewinder";

    private final ApplicationContext context;
    private final VirtualTimebase timebase;

    /** Guarded by this. */
    private @Nullable Checkpoint checkpoint;

    Rewinder(ApplicationContext context, VirtualTimebase timebase) {
        this.context = context;
        this.timebase = timebase;
    }

    synchronized void markOnce() {
        if (checkpoint == null) {
            EngineAccess access = context.getBeanProvider(EngineAccess.class).getIfAvailable(() -> {
                throw new IllegalStateException(
                        "@WithVirtualTime needs Punctual's scheduler, and this context has none."
                                + " Either the application declares a scheduler of its own, or the test leaves out"
                                + " auto-configuration: add @ImportAutoConfiguration(PunctualAutoConfiguration.class).");
            });
            checkpoint = new Checkpoint(access.engine());
        }
    }

    synchronized void rewind() {
        if (checkpoint != null) {
            checkpoint.restore(() -> {
                timebase.advance(0);
                timebase.rewind();
            });
        }
    }
}
