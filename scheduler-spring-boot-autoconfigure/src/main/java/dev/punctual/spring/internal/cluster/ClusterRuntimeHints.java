package dev.punctual.spring.internal.cluster;

import dev.punctual.spring.internal.cluster.claim.DbSchedulerVersion;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What cluster scope reaches by name in a native image. */
final class ClusterRuntimeHints implements RuntimeHintsRegistrar {

    private static final String HIKARI_CONFIG = "com.zaxxer.hikari.HikariConfig";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        if (!ClassUtils.isPresent(DbSchedulerVersion.SCHEDULER, loader)) {
            return;
        }
        hints.resources().registerPattern("dev/punctual/cluster/*.sql").registerPattern(DbSchedulerVersion.POM);
        hints.proxies().registerJdkProxy(Connection.class).registerJdkProxy(ScheduledExecutorService.class);
        for (Class<?> proxied : List.of(Connection.class, ScheduledExecutorService.class)) {
            for (Method method : proxied.getMethods()) {
                hints.reflection().registerMethod(method, ExecutableMode.INVOKE);
            }
        }
        for (String type : List.of(
                DbSchedulerVersion.SCHEDULER, ClusterConfiguration.SPRING_JDBC, "com.zaxxer.hikari.HikariDataSource")) {
            hints.reflection().registerType(TypeReference.of(type));
        }
        if (ClassUtils.isPresent(HIKARI_CONFIG, loader)) {
            // Hikari copies its settings field by field.
            ReflectionUtils.doWithLocalFields(
                    ClassUtils.resolveClassName(HIKARI_CONFIG, loader), hints.reflection()::registerField);
        }
    }
}
