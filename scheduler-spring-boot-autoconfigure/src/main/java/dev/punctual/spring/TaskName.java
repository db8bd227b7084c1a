package dev.punctual.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Names the task of a {@code @Scheduled} method, which is otherwise {@code beanName.method}. The name is the key of the
 * task's settings, meters and cluster state, so a given one survives the renaming of the bean or the method.
 *
 * <pre>{@code
 * @TaskName("invoices")
 * @Scheduled(cron = "0 0 2 * * *")
 * void sendInvoices() { ... }
 * }</pre>
 *
 * <p>Further schedules on the method end in {@code -2}, {@code -3}, in the order written. Start-up stops if the name is
 * not valid, or if another method or another bean has it.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface TaskName {

    /**
     * Returns the name.
     *
     * @return 1 to 200 ASCII letters, digits, {@code .}, {@code -} and {@code _}; neither {@code anonymous} nor
     *     {@code other}
     */
    String value();
}
