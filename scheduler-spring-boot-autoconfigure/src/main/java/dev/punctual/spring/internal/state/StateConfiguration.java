package dev.punctual.spring.internal.state;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.state.StateDirectory;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.StoredSchedules;
import dev.punctual.spring.internal.cron.Crons;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.SmartApplicationListener;

/**
 * The state directory, which a child context shares with its parent. No condition looks at the property, so that an
 * application that was compiled ahead of time can still be given a directory.
 */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@ConditionalOnMissingBean(StateDirectory.class)
public class StateConfiguration {

    /** A process with scheduling off, such as a migration, must neither hold the directory nor pass over its fires. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @Nullable
    StateDirectory punctualStateDirectory(PunctualProperties properties) {
        String directory = properties.state().directory();
        if (directory == null || !properties.enabled()) {
            return null;
        }
        try {
            return new StateDirectory(Path.of(directory), new StateCodec(Crons::parse));
        } catch (IllegalStateException | InvalidPathException refusal) {
            InvalidSettingException failure = new InvalidSettingException(
                    String.valueOf(refusal.getMessage()),
                    "Set scheduling.state.directory to a directory that this instance alone uses and may write to.");
            failure.initCause(refusal);
            throw failure;
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    HealthDetails punctualStateHealth(ObjectProvider<StateDirectory> directory) {
        StateDirectory state = directory.getIfAvailable();
        if (state == null) {
            return Map::of;
        }
        return new HealthDetails() {
            @Override
            public Map<String, Object> details() {
                return Map.of("state", state.health());
            }

            @Override
            public List<StoreProblem> storeProblems() {
                return state.problems();
            }
        };
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    StoredSchedules punctualStoredSchedules(ObjectProvider<StateDirectory> directory) {
        return () -> Optional.ofNullable(directory.getIfAvailable())
                .map(StateDirectory::storedSchedules)
                .orElse(Map.of());
    }

    /** It is last among the listeners, so it follows those that schedule the tasks and begin them. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    SmartApplicationListener punctualStateStartUp(
            ObjectProvider<StateDirectory> directory, ApplicationContext context) {
        return new SmartApplicationListener() {
            @Override
            public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
                return ContextRefreshedEvent.class.isAssignableFrom(type)
                        || ApplicationReadyEvent.class.isAssignableFrom(type);
            }

            @Override
            public void onApplicationEvent(ApplicationEvent event) {
                // Only SpringApplication has runners, which may declare tasks too, and a ready event after them.
                boolean readyFollows = context.containsBean("springApplicationArguments");
                if (event instanceof ApplicationReadyEvent || !readyFollows) {
                    directory.ifAvailable(StateDirectory::endStartUp);
                }
            }
        };
    }
}
