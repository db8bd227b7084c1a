package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Map;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Scheduled;

/** Sources of task settings, and tasks to resolve in them. */
final class Sources {

    static final ZoneId CLOCK_ZONE = ZoneId.of("Asia/Tokyo");
    static final Schedule DECLARED = Schedule.fixedDelay(Duration.ofMinutes(1));

    private Sources() {}

    static TaskSettingsSource with(String... pairs) {
        return new TaskSettingsSource(Environments.with(pairs), new DefaultListableBeanFactory(), () -> CLOCK_ZONE);
    }

    static Declaration resolve(TaskSettingsSource source, String name) {
        return source.resolve(name, DECLARED, null, null);
    }

    static Scheduled annotation(String attribute, String value) {
        return AnnotationUtils.synthesizeAnnotation(Map.of(attribute, value), Scheduled.class, null);
    }

    static void reload(TaskSettingsSource source, String task) {
        source.reload(Map.of(task, new Declaration(DECLARED, Duration.ZERO, TaskSettings.DEFAULTS)));
    }
}
