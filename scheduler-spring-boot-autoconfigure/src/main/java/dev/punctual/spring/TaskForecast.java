package dev.punctual.spring;

import java.util.List;
import java.util.Map;

/**
 * What {@link TaskControl#forecast} foresees. Methods may be added to this interface and to the one inside it, so
 * implement them only in tests.
 */
public interface TaskForecast {

    /** {@return how many fires all tasks together will lose} */
    long missed();

    /** {@return the tasks that will lose a fire, sorted by name} */
    List<Loss> losses();

    /** {@return the smallest main pool with which none of its tasks is starved} */
    int recommendedPoolSize();

    /** {@return a sentence for each thing taken for granted, such as that a task of unknown duration takes no time} */
    List<String> assumptions();

    /** The fires that one task will lose. */
    interface Loss {

        /** {@return the task's name} */
        String task();

        /** {@return how many} */
        long missed();

        /** {@return that number in parts, with every reason as a key} */
        Map<TaskStatus.MissReason, Long> missedByReason();

        /** {@return the tasks that will hold it up} */
        List<String> blockedBy();
    }
}
