package dev.punctual.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks a bean's method whose schedules are made at run time with {@link KeyedSchedules}, one for each key. The method
 * takes the key as a {@code String}, returns {@code void} and is not {@code @Async}.
 *
 * <pre>{@code
 * @KeyedTask("report")
 * @TaskOptions(scope = "cluster")
 * void send(String tenantId) { ... }
 * }</pre>
 *
 * <p>Each key is a task named {@code report.<key>}, with the settings of {@code report}.
 */
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Reflective
public @interface KeyedTask {

    /** The name, by the rules of {@link TaskName}. In a cluster, a new name leaves the keys of the old one unrun. */
    String value();
}
