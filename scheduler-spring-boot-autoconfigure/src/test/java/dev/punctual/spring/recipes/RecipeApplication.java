package dev.punctual.spring.recipes;

import dev.punctual.spring.PunctualAutoConfiguration;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.support.EncodedResource;
import org.springframework.core.io.support.PropertySourceFactory;

/** The application of the recipes that are themselves tests. */
@SpringBootConfiguration
@ImportAutoConfiguration(PunctualAutoConfiguration.class)
@org.springframework.context.annotation.PropertySource(
        value = "file:../docs/recipes.md",
        factory = RecipeApplication.NightSettings.class)
class RecipeApplication {

    static class NightSettings implements PropertySourceFactory {
        @Override
        public PropertySource<?> createPropertySource(String name, EncodedResource page) {
            return Recipe.titled("Fail the build if the night does not fit").settings();
        }
    }

    @Bean
    Jobs jobs() {
        return new Jobs(what -> {});
    }

    @Bean
    Billing billing(Invoices invoices) {
        return new Billing(invoices);
    }

    @Bean
    Invoices invoices() {
        return day -> {};
    }
}
