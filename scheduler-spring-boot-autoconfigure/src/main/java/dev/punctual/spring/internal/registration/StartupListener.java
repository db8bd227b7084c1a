package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.PunctualProperties.StartOn;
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
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/** Follows one context through start-up: logs what there is to say, and lets the tasks that wait for it begin. */
public final class StartupListener implements SmartApplicationListener {

    private final ApplicationContext context;

    /** Listens for a context, and not for its children. */
    public StartupListener(ApplicationContext context) {
        this.context = context;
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
                checkUnusedSettings();
                if (context.getBean(PunctualProperties.class).startOn() != StartOn.READY) {
                    context.getBean(TaskAdmission.class).applicationIsReady();
                }
            }
        } else if (event instanceof ApplicationReadyEvent ready && context.equals(ready.getApplicationContext())) {
            checkUnusedSettings();
            context.getBean(TaskAdmission.class).applicationIsReady();
        }
    }

    /** Where scheduling stays off, the settings of its methods are unused for a reason that has been logged. */
    private void checkUnusedSettings() {
        if (context.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false).length > 0) {
            TaskSettingsSource settings = context.getBean(TaskSettingsSource.class);
            if (context.getBean(TaskAdmission.class).isEnabled()) {
                settings.renamedTasks().check();
            }
            settings.reportUnused();
        }
    }

    private void logNotes() {
        StartupNotes notes = context.getBean(StartupNotes.class);
        if (!context.containsLocalBean(ProcessorRegistration.SWITCHED_ON)) {
            notes.mute(Note.WOKEN);
        }
        if (BeanFactoryUtils.beanNamesForTypeIncludingAncestors(context, PunctualTaskScheduler.class).length == 0) {
            notes.mute(Note.BYPASSED);
            Log.info("The application has a scheduler of its own (" + ownSchedulers() + "), so Punctual's is not"
                    + " created. "
                    + (context.getBean(PunctualProperties.class).watchOtherSchedulers()
                            ? "Punctual watches the @Scheduled methods and SchedulingConfigurer tasks on it, but cannot see calls that are made on it directly."
                            : "Punctual does not see its tasks, since scheduling.watch-other-schedulers is false.")
                    + " Remove it, or declare it as a PunctualTaskScheduler, to run tasks on Punctual.");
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
