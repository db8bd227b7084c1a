package dev.punctual.spring.internal.registration;

import dev.punctual.spring.internal.config.TaskSettingsSource;
import java.lang.reflect.Method;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.util.StringValueResolver;

/**
 * Spring's processor of {@code @Scheduled}, which also tells the scheduler which task is which. Spring still parses
 * each annotation and makes each {@code Runnable}, so observations and {@code /actuator/scheduledtasks} are its own.
 */
public final class NamingProcessor extends ScheduledAnnotationBeanPostProcessor {

    /** Makes Spring build the task of a dormant method. A configurer can get hold of that, so the day does not exist. */
    private static final String STAND_IN_CRON = "0 0 0 30 2 *";

    private final DeclaringRegistrar registrar;
    private final DeclaringRegistrar.Router router = new DeclaringRegistrar.Router();

    /** The bean that this thread is processing. Making one bean can make another. */
    private final ThreadLocal<@Nullable String> currentBean = new ThreadLocal<>();

    // Set once, before any bean is processed.
    private @Nullable BeanFactory beans;

    private StringValueResolver placeholders = text -> text;

    public NamingProcessor() {
        this(new DeclaringRegistrar());
    }

    private NamingProcessor(DeclaringRegistrar registrar) {
        super(registrar);
        this.registrar = registrar;
        setScheduler(router);
    }

    @Override
    public void setBeanName(String beanName) {
        super.setBeanName(beanName);
        router.setBeanName(beanName);
    }

    @Override
    public void setBeanFactory(BeanFactory beanFactory) {
        super.setBeanFactory(beanFactory);
        router.setBeanFactory(beanFactory);
        registrar.setBeanFactory(beanFactory);
        beans = beanFactory;
    }

    @Override
    public void setEmbeddedValueResolver(StringValueResolver resolver) {
        super.setEmbeddedValueResolver(resolver);
        placeholders = resolver;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        String outer = currentBean.get();
        currentBean.set(beanName);
        try {
            return super.postProcessAfterInitialization(bean, beanName);
        } finally {
            currentBean.set(outer);
        }
    }

    @Override
    protected void processScheduled(Scheduled annotation, Method method, Object bean) {
        Class<?> beanClass = AopProxyUtils.ultimateTargetClass(bean);
        String beanName = Objects.requireNonNull(currentBean.get());
        String name =
                Objects.requireNonNull(beans).getBean(TaskNamer.class).nameOf(beanName, beanClass, method, annotation);
        String cron = resolve(annotation.cron());
        String zone = cron.isEmpty() ? "" : resolve(annotation.zone());
        TaskSettingsSource settings = Objects.requireNonNull(beans).getBean(TaskSettingsSource.class);
        settings.notePlaceholders(annotation);
        settings.declare(name, method);
        settings.checkCron(name, cron, zone);

        boolean hasInitialDelay = annotation.initialDelay() >= 0
                || !resolve(annotation.initialDelayString()).isEmpty();
        MethodDeclaration declared = new MethodDeclaration(name, beanClass, method, cron, zone, hasInitialDelay);
        Scheduled effective = declared.isDormant() ? standInFor(annotation, method) : annotation;
        registrar.declare(declared, () -> super.processScheduled(effective, method, bean));
    }

    @Override
    public Set<ScheduledTask> getScheduledTasks() {
        Set<ScheduledTask> tasks = new LinkedHashSet<>(super.getScheduledTasks());
        tasks.removeIf(registrar::isStandIn);
        return tasks;
    }

    @Override
    public void destroy() {
        super.destroy();
        router.destroy();
    }

    private String resolve(String attribute) {
        return attribute.isBlank() ? "" : Objects.requireNonNullElse(placeholders.resolveStringValue(attribute), "");
    }

    /** Spring builds no task for {@code cron = "-"}, but settings or an operator may yet give the method a schedule. */
    private static Scheduled standInFor(Scheduled annotation, Method method) {
        Map<String, Object> attributes = AnnotationUtils.getAnnotationAttributes(annotation, false, false);
        attributes.put("cron", STAND_IN_CRON);
        attributes.put("zone", "");
        return AnnotationUtils.synthesizeAnnotation(attributes, Scheduled.class, method);
    }
}
