package dev.punctual.spring;

import dev.punctual.spring.internal.actuator.ForecastConfiguration;
import dev.punctual.spring.internal.cluster.ClusterConfiguration;
import dev.punctual.spring.internal.keyed.KeyedConfiguration;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.internal.registration.SchedulerBeans;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.ConfigurationCondition.ConfigurationPhase;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** What stands on the engine: the views and cluster scope. */
@Configuration(proxyBeanMethods = false)
@Conditional(EngineConfiguration.OnTasksToShow.class)
@Import({ClusterConfiguration.class, ForecastConfiguration.class, KeyedConfiguration.class, ViewsConfiguration.class})
class EngineConfiguration {

    @Bean
    EngineAccess punctualEngineAccess(SchedulerBeans schedulers) {
        return schedulers.engineAccess();
    }

    /** Matches unless a parent context shows this one's tasks, or they all run on schedulers that are not watched. */
    static final class OnTasksToShow extends SpringBootCondition implements ConfigurationCondition {

        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            ConfigurableListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
            if (beans.getBeanNamesForType(PunctualTaskScheduler.class, true, false).length > 0) {
                return ConditionOutcome.match("The context has a PunctualTaskScheduler");
            }
            if (BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, EngineAccess.class, true, false).length
                    > 0) {
                return ConditionOutcome.noMatch("A parent context shows the tasks");
            }
            boolean watches = Binder.get(context.getEnvironment())
                    .bind("scheduling.watch-other-schedulers", Boolean.class)
                    .orElse(true);
            return new ConditionOutcome(watches, "scheduling.watch-other-schedulers is " + watches);
        }
    }
}
