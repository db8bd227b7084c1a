package dev.punctual.spring.recipes;

import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerCustomizer;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

@Component
@Profile("staging")
class Staging implements PunctualTaskSchedulerCustomizer {

    @Override
    public void customize(PunctualTaskScheduler scheduler) {
        scheduler.setTaskDecorator(work -> () -> {});
    }
}
