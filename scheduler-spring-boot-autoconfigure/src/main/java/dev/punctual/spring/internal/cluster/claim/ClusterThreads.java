package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.PunctualExecutor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The cluster's own threads, none of which runs a task. */
final class ClusterThreads {

    private ClusterThreads() {}

    static ThreadFactory named(String role, boolean daemon) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("punctual-cluster-" + role + "-");
        factory.setDaemon(daemon);
        return factory;
    }

    static ScheduledExecutorService timer(String role, int size) {
        return PunctualExecutor.builder()
                .poolSize(size)
                .threadFactory(named(role, true))
                .build();
    }
}
