package dev.punctual.spring;

import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.outcome.BatchJobs;
import dev.punctual.spring.internal.registration.ClusterScope;
import dev.punctual.spring.internal.registration.RefreshListener;
import dev.punctual.spring.internal.registration.Runnables;
import dev.punctual.spring.internal.registration.SchedulerBeans;
import dev.punctual.spring.internal.registration.StartupListener;
import dev.punctual.spring.internal.registration.StartupNotes;
import dev.punctual.spring.internal.registration.TaskAdmission;
import dev.punctual.spring.internal.registration.TaskNamer;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Switches {@code @Scheduled} on, names its tasks and applies their settings, whichever scheduler they are bound for.
 * These beans are infrastructure: a post-processor may need them early, and lazy initialisation leaves them alone.
 */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@ImportRuntimeHints(RegistrationConfiguration.Hints.class)
class RegistrationConfiguration {

    @Bean
    static LateRegistration punctualLateRegistration(ResourceLoader resources) {
        return new LateRegistration(resources);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    PunctualProperties punctualProperties(Environment environment) {
        return PunctualProperties.bind(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    SchedulerBeans punctualSchedulerBeans(ConfigurableApplicationContext context) {
        return new SchedulerBeans(context);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    TaskSettingsSource punctualTaskSettings(
            Environment environment, ListableBeanFactory beans, SchedulerBeans schedulers) {
        return new TaskSettingsSource(environment, beans, schedulers::clockZone);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    TaskNamer punctualTaskNamer(BeanFactory beans) {
        return new TaskNamer(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    StartupNotes punctualStartupNotes() {
        return new StartupNotes();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    TaskAdmission punctualTaskAdmission(
            PunctualProperties properties,
            TaskSettingsSource settings,
            ObjectProvider<ClusterScope> cluster,
            StartupNotes notes,
            TaskNamer namer,
            SchedulerBeans schedulers) {
        return new TaskAdmission(properties, settings, cluster, notes, namer, schedulers);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    RefreshListener punctualRefreshListener(ApplicationContext context) {
        return new RefreshListener(context);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    StartupListener punctualStartupListener(ApplicationContext context) {
        return new StartupListener(context);
    }

    /** The stand-in for an annotation with {@code cron = "-"} is a JDK proxy, and a task is named after what it wraps. */
    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
            hints.proxies().registerJdkProxy(Scheduled.class);
            Runnables.wrappedFields().forEach(hints.reflection()::registerField);
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnClass(name = BatchJobs.REPOSITORY)
    static BatchJobs punctualBatchJobs(ConfigurableListableBeanFactory beans) {
        return new BatchJobs(beans.getBeanClassLoader());
    }
}
