package dev.punctual.spring.internal.metrics;

import dev.punctual.spring.internal.control.DroppedEvents;
import dev.punctual.spring.internal.registration.EngineAccess;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Offers binders, which every Boot line applies, rather than naming auto-configurations that move between lines. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(MeterBinder.class)
public class MetersConfiguration {

    @Bean
    MeterBinder punctualPoolMeters(EngineAccess access, ListableBeanFactory beans) {
        return new PoolMeters(access, beans);
    }

    @Bean
    MeterBinder punctualTaskMeters(EngineAccess access) {
        return registry -> {
            AtomicReference<@Nullable TaskMeters> present = new AtomicReference<>();
            access.onEngine(engine -> {
                TaskMeters meters = new TaskMeters(registry);
                TaskMeters replaced = present.getAndSet(meters);
                if (replaced != null) {
                    replaced.unregister();
                }
                engine.addListener(meters);
            });
        };
    }

    @Bean
    MeterBinder punctualListenerMeters(DroppedEvents dropped) {
        return registry -> FunctionCounter.builder("scheduling.listener.dropped", dropped, DroppedEvents::count)
                .description("Events that a TaskListener did not hear of, because its queue was full")
                .register(registry);
    }
}
