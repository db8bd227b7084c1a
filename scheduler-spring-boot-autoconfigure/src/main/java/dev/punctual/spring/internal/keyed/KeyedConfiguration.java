package dev.punctual.spring.internal.keyed;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.internal.registration.EngineRenewal;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Keyed schedules. */
@Configuration(proxyBeanMethods = false)
public class KeyedConfiguration {

    KeyedConfiguration() {}

    /** Boot's lazy initialisation leaves a {@code SmartInitializingSingleton} alone. */
    @Bean
    KeyedMethods punctualKeyedMethods(
            ConfigurableApplicationContext context,
            PunctualProperties properties,
            TaskSettingsSource settings,
            EngineAccess access) {
        return new KeyedMethods(context, properties, settings, access);
    }

    @Bean
    KeyedSchedules punctualKeyedSchedules(KeyedMethods methods, ObjectProvider<EngineRenewal> renewal) {
        return new CheckedSchedules(methods, renewal.getIfAvailable());
    }
}
