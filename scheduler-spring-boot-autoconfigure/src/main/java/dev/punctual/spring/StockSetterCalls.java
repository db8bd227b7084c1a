package dev.punctual.spring;

import java.util.HashSet;
import java.util.Set;

/**
 * Tells the calls that Boot's builder makes for its properties from those of customizers. The first must not undo a
 * {@code scheduling.*} setting; the second always win, even with the value that the property has. The builder makes both
 * on one object, so it is run twice, first with no customizers. Only the configuring thread uses this.
 */
final class StockSetterCalls {

    private final Set<String> buildersOwn = new HashSet<>();
    private boolean hasCustomizers;

    void replay(Runnable withoutCustomizers, Runnable withCustomizers) {
        withoutCustomizers.run();
        hasCustomizers = true;
        withCustomizers.run();
    }

    /** Says whether a call of a setter is to be passed on to our scheduler. */
    boolean applies(String setter, boolean repeatsBootsProperty) {
        if (hasCustomizers) {
            return !buildersOwn.remove(setter);
        }
        buildersOwn.add(setter);
        return !repeatsBootsProperty;
    }
}
