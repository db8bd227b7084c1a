package dev.punctual.spring.benchmark;

import dev.punctual.spring.PunctualAutoConfiguration;
import org.quartz.SchedulerException;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A Boot application with Actuator and a Prometheus registry, on Punctual, stock Spring or Quartz. */
@EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
@EnableScheduling
class MeteredApplication {

    static SpringApplicationBuilder on(String subject) {
        String excluded = subject.equals("punctual") ? "" : PunctualAutoConfiguration.class.getName();
        return new SpringApplicationBuilder(MeteredApplication.class)
                .profiles(subject)
                .web(WebApplicationType.NONE)
                .properties("spring.config.name=none", "logging.level.root=error")
                .properties("spring.autoconfigure.exclude=" + excluded);
    }

    @Bean
    @Profile("quartz")
    QuartzTaskScheduler quartz() throws SchedulerException {
        return new QuartzTaskScheduler();
    }
}
