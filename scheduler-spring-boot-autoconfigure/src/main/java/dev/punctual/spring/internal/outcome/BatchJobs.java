package dev.punctual.spring.internal.outcome;

import dev.punctual.internal.engine.RunningFire;
import dev.punctual.internal.rules.RunReport;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.NativeDetector;
import org.springframework.util.ClassUtils;

/**
 * Fails a run in which a Spring Batch job was launched that has failed. A launcher returns normally then.
 *
 * <p>Every launch asks the {@code JobRepository} for an execution on the launching thread, whichever launcher, job and
 * executor it has, so the repository is what is watched. Batch 6 has moved the other types, so those are read by name.
 */
public final class BatchJobs implements BeanPostProcessor {

    public static final String REPOSITORY = "org.springframework.batch.core.repository.JobRepository";

    /** A job ends {@code UNKNOWN} when a commit or its own record fails, and cannot even be restarted then. */
    private static final Set<String> FAILURES = Set.of("FAILED", "UNKNOWN");

    /** A job that was stopped is no success. It is no failure either, or a retry would undo the stop. */
    private static final Set<String> UNFINISHED = Set.of("STARTING", "STARTED", "STOPPING", "STOPPED", "ABANDONED");

    private final Class<?> repository;

    public BatchJobs(@Nullable ClassLoader loader) {
        this.repository = ClassUtils.resolveClassName(REPOSITORY, loader);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // A native image has no hints for the properties that are read, and makes no class proxy.
        if (!repository.isInstance(bean) || NativeDetector.inNativeImage()) {
            return bean;
        }
        NameMatchMethodPointcutAdvisor launches =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) BatchJobs::follow);
        launches.setMappedName("createJobExecution");
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            proxy.addAdvisor(0, launches);
            return bean;
        }

        ProxyFactory factory = new ProxyFactory(bean);
        factory.setProxyTargetClass(!Modifier.isFinal(bean.getClass().getModifiers()));
        factory.addAdvisor(launches);
        return factory.getProxy(bean.getClass().getClassLoader());
    }

    private static @Nullable Object follow(MethodInvocation launch) throws Throwable {
        Object execution = launch.proceed();
        RunningFire fire = RunningFire.current();
        if (fire != null && execution != null) {
            fire.report().include(new Execution(PropertyAccessorFactory.forBeanPropertyAccess(execution)));
        }
        return execution;
    }

    private record Execution(BeanWrapper properties) implements RunReport.Part {

        @Override
        public boolean isUnfinished() {
            return UNFINISHED.contains(status());
        }

        @Override
        public RunReport.@Nullable ReportedFailure failure() {
            String status = status();
            if (!FAILURES.contains(status)) {
                return null;
            }
            Throwable cause =
                    properties.getPropertyValue("allFailureExceptions") instanceof List<?> thrown && !thrown.isEmpty()
                            ? (Throwable) thrown.get(0)
                            : null;
            return new RunReport.ReportedFailure(
                    "Batch job '" + properties.getPropertyValue("jobInstance.jobName") + "' ended " + status
                            + (cause == null ? "" : ": " + cause),
                    cause);
        }

        private String status() {
            return String.valueOf(properties.getPropertyValue("status"));
        }
    }
}
