package dev.punctual.spring.test;

import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.registration.EngineRenewal;
import java.util.Optional;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestExecutionListener;

/**
 * Gives a cached context a new engine after each test, and sets its clock back. It has no order, so its "after" step
 * comes first, while a dirtied context is still open.
 */
final class VirtualTimeListener implements TestExecutionListener {

    static final String RENEWAL = "punctualEngineRenewal";
    static final String TIMEBASE = "punctualTimebase";

    @Override
    public void prepareTestInstance(TestContext test) {
        onVirtualTime(test).ifPresent(VirtualTimeListener::endStartUp);
    }

    @Override
    public void beforeTestMethod(TestContext test) {
        onVirtualTime(test).ifPresent(VirtualTimeListener::endStartUp);
    }

    @Override
    public void afterTestMethod(TestContext test) {
        onVirtualTime(test).ifPresent(context -> {
            VirtualTimebase timebase = context.getBean(TIMEBASE, VirtualTimebase.class);
            context.getBean(RENEWAL, EngineRenewal.class).renew(() -> {
                timebase.advance(0);
                timebase.rewind();
            });
        });
    }

    private static void endStartUp(ApplicationContext context) {
        EngineRenewal renewal = context.getBean(RENEWAL, EngineRenewal.class);
        if (!hasOurScheduler(context)) {
            throw new IllegalStateException("@WithVirtualTime needs Punctual's scheduler, and this context has none."
                    + " Either the application declares a scheduler of its own, or the test leaves out"
                    + " auto-configuration: add @ImportAutoConfiguration(PunctualAutoConfiguration.class).");
        }
        renewal.endStartUp();
    }

    private static boolean hasOurScheduler(ApplicationContext context) {
        return context.getBeanNamesForType(PunctualTaskScheduler.class, false, false).length > 0;
    }

    private static Optional<ApplicationContext> onVirtualTime(TestContext test) {
        return test.hasApplicationContext() && test.getApplicationContext().containsLocalBean(RENEWAL)
                ? Optional.of(test.getApplicationContext())
                : Optional.empty();
    }
}
