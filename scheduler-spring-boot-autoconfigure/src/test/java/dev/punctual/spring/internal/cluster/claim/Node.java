package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.cluster.LazyCluster;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;

/** One running application, as tests look at it. */
record Node(ConfigurableApplicationContext context) implements AutoCloseable {

    Engine engine() {
        return context.getBean(EngineAccess.class).engine();
    }

    ManagedTask task(String name) {
        return engine().task(name).orElseThrow();
    }

    ManagedTask job() {
        return task("job");
    }

    TaskSnapshot status() {
        return job().snapshot();
    }

    TaskScheduler named(String name) {
        return context.getBean(PunctualTaskScheduler.class).named(name);
    }

    @SuppressWarnings("unchecked")
    Map<String, Object> health() {
        return (Map<String, Object>)
                context.getBean(LazyCluster.class).details().get("cluster");
    }

    String replica() {
        return (String) health().get("replica");
    }

    @Override
    public void close() {
        context.close();
    }
}
