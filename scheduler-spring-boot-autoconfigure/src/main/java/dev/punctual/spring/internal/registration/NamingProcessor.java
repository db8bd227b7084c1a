package dev.punctual.spring.internal.registration;

import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.outcome.MethodInterceptors;
import dev.punctual.spring.internal.outcome.ReactiveTask;
import dev.punctual.spring.internal.outcome.TrackedRun;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.TaskManagementConfigUtils;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringValueResolver;

/**
 * Spring's processor of {@code @Scheduled}, which also tells the scheduler which task is which. Spring still parses
 * each annotation, so observations and {@code /actuator/scheduledtasks} are its own.
 */
public final class NamingProcessor extends ScheduledAnnotationBeanPostProcessor {

    /** Makes Spring build the task of a dormant method. A configurer can get hold of that, so the day does not exist. */
    private static final String STAND_IN_CRON = "0 0 0 30 2 *";

    private static final Method PLAIN_METHOD = ClassUtils.getMethod(Runnable.class, "run");

    /** By the bean behind any proxy, which is what Spring destroys. */
    private final Map<Object, List<ReactiveTask>> reactiveTasks = Collections.synchronizedMap(new IdentityHashMap<>());

    private final ThreadLocal<@Nullable Runnable> arrivingReactive = new ThreadLocal<>();

    /** The beans in Spring Cloud's refresh scope that have tasks. */
    private final Set<String> refreshScoped = ConcurrentHashMap.newKeySet();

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
        String name = registrar.admission().namer().nameOf(beanName, beanClass, method, annotation);
        if (beans instanceof ConfigurableListableBeanFactory defined
                && defined.containsBeanDefinition(beanName)
                && "refresh".equals(defined.getMergedBeanDefinition(beanName).getScope())) {
            refreshScoped.add(beanName);
        }
        String cron = resolve(annotation.cron());
        String zone = cron.isEmpty() ? "" : resolve(annotation.zone());
        TaskSettingsSource settings = registrar.admission().settings();
        settings.notePlaceholders(annotation);
        settings.declare(name, method);
        settings.checkCron(name, cron, zone);

        boolean hasInitialDelay = annotation.initialDelay() >= 0
                || !resolve(annotation.initialDelayString()).isEmpty();
        MethodDeclaration declared =
                new MethodDeclaration(name, sourceOf(bean, beanClass, method), cron, zone, hasInitialDelay);
        Scheduled effective = declared.isDormant() ? standInFor(annotation, method) : annotation;
        if (isReactive(method)) {
            processReactive(declared, effective, method, bean);
        } else {
            registrar.declare(declared, () -> super.processScheduled(effective, method, bean));
        }
    }

    /** Spring asks for a {@code Runnable} only for a plain method, so it is shown one in place of the reactive one. */
    private void processReactive(MethodDeclaration declared, Scheduled annotation, Method method, Object bean) {
        ReactiveTask task = new ReactiveTask(bean, method, annotation, this::observations);
        reactiveTasks
                .computeIfAbsent(targetOf(bean), first -> new CopyOnWriteArrayList<>())
                .add(task);
        arrivingReactive.set(task);
        try {
            registrar.declare(declared, () -> super.processScheduled(annotation, PLAIN_METHOD, bean));
        } catch (IllegalStateException invalid) {
            String message = String.valueOf(invalid.getMessage());
            throw message.contains("'run'")
                    ? new IllegalStateException(
                            message.replace("'run'", "'" + method.getName() + "'"), invalid.getCause())
                    : invalid;
        } finally {
            arrivingReactive.remove();
        }
    }

    @Override
    protected Runnable createRunnable(Object target, Method method, @Nullable String qualifier) {
        if (method.equals(PLAIN_METHOD)) {
            return Objects.requireNonNull(arrivingReactive.get());
        }
        Runnable springs = super.createRunnable(target, method, qualifier);
        if (!isLocked(method) || MethodInterceptors.addTo(target, method)) {
            return springs;
        }
        // With no proxy, ShedLock can only lock around this object, which it knows by its class.
        return new ScheduledMethodRunnable(
                target, ((ScheduledMethodRunnable) springs).getMethod(), qualifier, this::observations) {
            @Override
            public void run() {
                TrackedRun.take();
                super.run();
            }
        };
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String beanName) {
        super.postProcessBeforeDestruction(bean, beanName);
        cancelRuns(reactiveTasks.remove(targetOf(bean)));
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
        List.copyOf(reactiveTasks.values()).forEach(NamingProcessor::cancelRuns);
        reactiveTasks.clear();
        router.destroy();
    }

    Set<String> refreshScopedBeans() {
        return Set.copyOf(refreshScoped);
    }

    private static void cancelRuns(@Nullable List<ReactiveTask> tasks) {
        if (tasks != null) {
            tasks.forEach(task -> task.cancelRuns());
        }
    }

    private static Object targetOf(Object bean) {
        Object target = AopProxyUtils.getSingletonTarget(bean);
        return target == null ? bean : targetOf(target);
    }

    /** Adds the interceptors that the method needs. */
    private Source sourceOf(Object bean, Class<?> beanClass, Method method) {
        if (isReactive(method)) {
            return Source.DEFERRED_METHOD;
        }
        if (MethodInterceptors.isAsync(bean, method)) {
            if (!MethodInterceptors.addTo(bean, method)) {
                return Source.UNFOLLOWED_METHOD;
            }
            return isLocked(method) ? Source.LOCKED_METHOD : Source.DEFERRED_METHOD;
        }
        if (Objects.requireNonNull(beans).containsBean(TaskManagementConfigUtils.ASYNC_EXECUTION_ASPECT_BEAN_NAME)
                && (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                        || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class))) {
            return Source.UNFOLLOWED_METHOD;
        }
        return isLocked(method) ? Source.LOCKED_METHOD : Source.METHOD;
    }

    private static boolean isLocked(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent("net.javacrumbs.shedlock.spring.annotation.SchedulerLock");
    }

    /** Says whether Spring would subscribe to the method. One that it would refuse is left to it, for its message. */
    private static boolean isReactive(Method method) {
        if (method.getReturnType() == void.class) {
            return false;
        }
        if (KotlinDetector.isSuspendingFunction(method)) {
            return method.getParameterCount() == 1
                    && ClassUtils.isPresent(
                            "kotlinx.coroutines.reactor.MonoKt", NamingProcessor.class.getClassLoader());
        }
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType());
        return adapter != null && adapter.getDescriptor().isDeferred() && method.getParameterCount() == 0;
    }

    private ObservationRegistry observations() {
        return Objects.requireNonNullElse(registrar.getObservationRegistry(), ObservationRegistry.NOOP);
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
