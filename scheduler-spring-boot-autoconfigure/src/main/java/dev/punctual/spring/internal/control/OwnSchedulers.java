package dev.punctual.spring.internal.control;

import dev.punctual.spring.PunctualTaskScheduler;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * The names of a context's Punctual schedulers. With none, the engine only watches other schedulers, and its own pool
 * says nothing about the tasks.
 *
 * @param beanNames the main scheduler's first
 */
public record OwnSchedulers(List<String> beanNames) {

    public static final String DEFAULT_NAME = "taskScheduler";

    public static OwnSchedulers in(ListableBeanFactory beans) {
        return new OwnSchedulers(Stream.of(beans.getBeanNamesForType(PunctualTaskScheduler.class, false, false))
                .sorted(Comparator.comparing((String name) -> !name.equals(DEFAULT_NAME))
                        .thenComparing(Comparator.naturalOrder()))
                .toList());
    }

    public boolean isEmpty() {
        return beanNames.isEmpty();
    }
}
