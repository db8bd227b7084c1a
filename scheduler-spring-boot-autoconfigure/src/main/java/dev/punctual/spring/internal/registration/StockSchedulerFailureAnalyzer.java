package dev.punctual.spring.internal.registration;

import dev.punctual.spring.PunctualTaskScheduler;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanNotOfRequiredTypeException;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.UnsatisfiedDependencyException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.annotation.Order;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Explains why Boot's scheduler can no longer be injected by its class. It goes before Boot's general analysis. */
@Order(0)
final class StockSchedulerFailureAnalyzer extends AbstractFailureAnalyzer<BeansException> {

    private static final List<Class<?>> STOCK = List.of(ThreadPoolTaskScheduler.class, SimpleAsyncTaskScheduler.class);

    private final ListableBeanFactory beans;

    StockSchedulerFailureAnalyzer(BeanFactory beans) {
        this.beans = (ListableBeanFactory) beans;
    }

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable failure, BeansException cause) {
        Class<?> wanted = wantedType(cause.getMostSpecificCause());
        if (wanted == null || !STOCK.contains(wanted) || !hasBean(PunctualTaskScheduler.class) || hasBean(wanted)) {
            return null;
        }
        String type = wanted.getSimpleName();
        return new FailureAnalysis(
                asker(cause) + " requires a " + type + ", but with Punctual the 'taskScheduler' bean is a"
                        + " PunctualTaskScheduler.",
                "Change the type that is injected from " + type + " to org.springframework.scheduling.TaskScheduler."
                        + " If the code needs more than that interface, declare a " + type
                        + " bean; Punctual's scheduler then backs off.",
                cause);
    }

    private boolean hasBean(Class<?> type) {
        return beans.getBeanNamesForType(type, true, false).length > 0;
    }

    private static @Nullable Class<?> wantedType(Throwable root) {
        if (root instanceof NoSuchBeanDefinitionException missing) {
            return missing.getBeanType();
        }
        return root instanceof BeanNotOfRequiredTypeException mismatch ? mismatch.getRequiredType() : null;
    }

    private static String asker(Throwable failure) {
        String asker = "A component";
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof UnsatisfiedDependencyException unsatisfied) {
                asker = "Bean '" + unsatisfied.getBeanName() + "'";
            }
        }
        return asker;
    }
}
