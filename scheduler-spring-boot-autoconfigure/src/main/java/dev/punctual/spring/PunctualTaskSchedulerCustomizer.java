package dev.punctual.spring;

/** Changes a scheduler as it is built. Beans of this type apply, in their order, after the properties. */
@FunctionalInterface
public interface PunctualTaskSchedulerCustomizer {

    /**
     * Changes the scheduler.
     *
     * @param scheduler one that has no task yet
     */
    void customize(PunctualTaskScheduler scheduler);
}
