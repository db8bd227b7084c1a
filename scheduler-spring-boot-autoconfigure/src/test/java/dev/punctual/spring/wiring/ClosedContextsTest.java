package dev.punctual.spring.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.task.TaskExecutorMetricsAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;

/** What is left of a context once it has been closed. */
class ClosedContextsTest {

    /** A registry can outlive its context: the global one does, and Spring's caches keep others softly. */
    @BothSchedulers
    void theMetersOfAClosedContextDoNotHoldIt(Contexts kind) {
        List<WeakReference<Object>> closed = new ArrayList<>();
        List<MeterRegistry> registries = new ArrayList<>();
        for (int round = 0; round < 50; round++) {
            kind.runner()
                    .withConfiguration(AutoConfigurations.of(
                            MetricsAutoConfiguration.class,
                            CompositeMeterRegistryAutoConfiguration.class,
                            SimpleMetricsExportAutoConfiguration.class,
                            TaskExecutorMetricsAutoConfiguration.class))
                    .withPropertyValues("scheduling.pools.heavy.size=1")
                    .withBean(Runs.AtOnce.class)
                    .run(context -> {
                        context.getBean(Runs.class).await();
                        registries.add(context.getBean(MeterRegistry.class));
                        closed.add(new WeakReference<>(context.getSourceApplicationContext()));
                    });
        }

        Waits.eventually(() -> {
            System.gc();
            assertThat(closed.stream()
                            .filter(context -> !context.refersTo(null))
                            .count())
                    .isZero();
        });
        assertThat(registries)
                .allMatch(registry -> registry.find("executor.active").gauge() != null);
    }
}
