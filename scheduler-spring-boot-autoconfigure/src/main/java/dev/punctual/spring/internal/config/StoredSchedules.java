package dev.punctual.spring.internal.config;

import java.util.Map;

/** A bean that knows which tasks an earlier start has stored, and so can help to recognise one that was renamed. */
@FunctionalInterface
public interface StoredSchedules {

    /** Returns each task's declared schedule by its name, as {@link StateCodec#write(Schedule)} gives it. */
    Map<String, String> byTask();
}
