package dev.punctual.spring.test;

import java.util.function.Consumer;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestExecutionListener;

/** Rewinds after each test. It has no order, so its "after" step comes first, while a dirtied context is still open. */
final class VirtualTimeListener implements TestExecutionListener {

    @Override
    public void prepareTestInstance(TestContext test) {
        withRewinder(test, Rewinder::markOnce);
    }

    @Override
    public void beforeTestMethod(TestContext test) {
        withRewinder(test, Rewinder::markOnce);
    }

    @Override
    public void afterTestMethod(TestContext test) {
        withRewinder(test, Rewinder::rewind);
    }

    private static void withRewinder(TestContext test, Consumer<Rewinder> step) {
        if (test.hasApplicationContext() && test.getApplicationContext().containsLocalBean(Rewinder.BEAN_NAME)) {
            step.accept(test.getApplicationContext().getBean(Rewinder.BEAN_NAME, Rewinder.class));
        }
    }
}
