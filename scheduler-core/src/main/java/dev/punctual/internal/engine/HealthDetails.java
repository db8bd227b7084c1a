package dev.punctual.internal.engine;

import java.util.List;
import java.util.Map;

/** A bean that adds details to the {@code scheduling} health indicator. Details never change its status. */
@FunctionalInterface
public interface HealthDetails {

    /** Returns what is known already, without blocking. Values are strings, numbers, booleans, lists and maps. */
    Map<String, Object> details();

    /** Returns the trouble that a store has now, and what it remembers of earlier trouble. It does not block. */
    default List<StoreProblem> storeProblems() {
        return List.of();
    }
}
