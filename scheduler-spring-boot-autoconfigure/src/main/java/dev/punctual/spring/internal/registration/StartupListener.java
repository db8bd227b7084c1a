package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.registration.StartupNotes.Note;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.scheduling.TaskScheduler;

/** Follows one context through start-up: logs what there is to say, and lets the tasks that wait for it begin. */
public final class StartupListener implements SmartApplicationListener {

    private final ApplicationContext context;
    private final boolean switchedSchedulingOn;

    /**
     * Listens for a context, and not for its children.
     *
     * @param switchedSchedulingOn whether {@code @Scheduled} methods would have lain dormant without us
     */
    public StartupListener(ApplicationContext context, boolean switchedSchedulingOn) {
        this.context = context;
        this.switchedSchedulingOn = switchedSchedulingOn;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return ContextRefreshedEvent.class.isAssignableFrom(type) || ApplicationReadyEvent.class.isAssignableFrom(type);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ContextRefreshedEvent refreshed && context.equals(refreshed.getApplicationContext())) {
            logNotes();
            // Runners may still schedule tasks by name, but only SpringApplication has runners and a ready event.
            if (context.getBeanNamesForType(ApplicationArguments.class, false, false).length == 0) {
                context.getBean(TaskSettingsSource.class).reportUnused();
            }
        } else if (event instanceof ApplicationReadyEvent ready && context.equals(ready.getApplicationContext())) {
            context.getBean(TaskSettingsSource.class).reportUnused();
            context.getBean(TaskAdmission.class).applicationIsReady();
        }
    }

    private void logNotes() {
        StartupNotes notes = context.getBean(StartupNotes.class);
        if (!switchedSchedulingOn) {
            notes.mute(Note.WOKEN);
        }
        if (BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, EngineAccess.class).length == 0) {
            notes.mute(Note.BYPASSED);
            Log.info("The application has a scheduler of its own (" + ownSchedulers() + "), so Punctual's is not"
                    + " created. Remove it, or declare it as a PunctualTaskScheduler, to run tasks on Punctual.");
        }
        if (!context.getBean(TaskAdmission.class).isEnabled()) {
            Log.info("scheduling.enabled is false, so no @Scheduled method or SchedulingConfigurer task runs.");
        }
        notes.logStartUp();
    }

    private String ownSchedulers() {
        return Stream.of(TaskScheduler.class, ScheduledExecutorService.class)
                .flatMap(type -> Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, type)))
                .distinct()
                .collect(Collectors.joining("', '", "bean '", "'"));
    }
}
