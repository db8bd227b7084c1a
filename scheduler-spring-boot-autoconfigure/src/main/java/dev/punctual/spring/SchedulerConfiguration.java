package dev.punctual.spring;

import static org.springframework.scheduling.config.TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionMessage;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.scheduling.TaskScheduler;

/** The {@code taskScheduler} bean, unless the application has a scheduler of its own. */
@Configuration(proxyBeanMethods = false)
@Conditional(SchedulerConfiguration.OnNoOwnScheduler.class)
class SchedulerConfiguration {

    /** The STOMP broker declares this for its heartbeats; the application did not ask for its tasks to move there. */
    private static final String BROKER_SCHEDULER = "messageBrokerTaskScheduler";

    @Bean(DEFAULT_TASK_SCHEDULER_BEAN_NAME)
    PunctualTaskScheduler taskScheduler(PunctualTaskSchedulerBuilder builder) {
        return builder.build();
    }

    /** Without us the broker's is the only {@link TaskScheduler}, so injection by type must not become ambiguous. */
    @Bean
    static BeanFactoryPostProcessor punctualPrimaryBesideBroker() {
        return beans -> {
            if (beans.containsBeanDefinition(BROKER_SCHEDULER)) {
                beans.getBeanDefinition(DEFAULT_TASK_SCHEDULER_BEAN_NAME).setPrimary(true);
            }
        };
    }

    /** As Boot's own condition, but blind to the broker's scheduler. */
    static final class OnNoOwnScheduler extends SpringBootCondition implements ConfigurationCondition {

        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            ConfigurableListableBeanFactory beans = Objects.requireNonNull(context.getBeanFactory());
            Stream<String> byType = Stream.of(TaskScheduler.class, ScheduledExecutorService.class)
                    .flatMap(type ->
                            Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)));
            Stream<String> byName = Stream.of(DEFAULT_TASK_SCHEDULER_BEAN_NAME).filter(beans::containsLocalBean);
            List<String> own = Stream.concat(byType, byName)
                    .filter(name -> !name.equals(BROKER_SCHEDULER))
                    .distinct()
                    .toList();
            ConditionMessage.Builder message = ConditionMessage.forCondition("Punctual's scheduler");
            return own.isEmpty()
                    ? ConditionOutcome.match(
                            message.didNotFind("another scheduler").atAll())
                    : ConditionOutcome.noMatch(
                            message.found("scheduler", "schedulers").items(own));
        }
    }
}
