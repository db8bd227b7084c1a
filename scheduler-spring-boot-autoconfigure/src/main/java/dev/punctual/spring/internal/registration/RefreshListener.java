package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import org.springframework.beans.BeansException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Keeps tasks going, and up to date, through a Spring Cloud refresh. Its events are known by name: the library is optional. */
public final class RefreshListener implements SmartApplicationListener {

    private static final String ENVIRONMENT_CHANGED =
            "org.springframework.cloud.context.environment.EnvironmentChangeEvent";
    private static final String SCOPE_REFRESHED =
            "org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent";

    private final ApplicationContext context;

    public RefreshListener(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals(ENVIRONMENT_CHANGED) || type.getName().equals(SCOPE_REFRESHED);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event.getClass().getName().equals(ENVIRONMENT_CHANGED)) {
            context.getBean(TaskAdmission.class).reloadSettings();
            return;
        }
        for (NamingProcessor processor :
                context.getBeansOfType(NamingProcessor.class, false, false).values()) {
            processor.refreshScopedBeans().forEach(this::makeAgain);
        }
    }

    /** The scope has destroyed the bean, and with it its tasks. It would make the next only when something calls it. */
    private void makeAgain(String beanName) {
        try {
            context.getBean(beanName);
        } catch (BeansException failure) {
            Log.error(
                    "Bean '" + beanName
                            + "' could not be made after the refresh, so its tasks do not run until a refresh succeeds",
                    failure);
        }
    }
}
