package dev.punctual.spring.benchmark;

import dev.punctual.spring.PunctualAutoConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A Boot application with Actuator and a Prometheus registry, on stock Spring or on Punctual. */
@EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
@EnableScheduling
class MeteredApplication {

    static SpringApplicationBuilder on(String subject) {
        String excluded = subject.equals("stock") ? PunctualAutoConfiguration.class.getName() : "";
        return new SpringApplicationBuilder(MeteredApplication.class)
                .web(WebApplicationType.NONE)
                .properties("spring.config.name=none", "logging.level.root=error")
                .properties("spring.autoconfigure.exclude=" + excluded);
    }
}
