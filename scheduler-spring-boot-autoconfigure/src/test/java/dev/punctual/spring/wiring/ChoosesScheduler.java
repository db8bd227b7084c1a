package dev.punctual.spring.wiring;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/** Sends every task to an executor that is no bean. */
class ChoosesScheduler implements SchedulingConfigurer, DisposableBean {

    private final ScheduledExecutorService executor =
            Executors.newScheduledThreadPool(1, new CustomizableThreadFactory("chosen-"));

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        registrar.setScheduler(executor);
    }

    @Override
    public void destroy() {
        executor.shutdownNow();
    }
}
