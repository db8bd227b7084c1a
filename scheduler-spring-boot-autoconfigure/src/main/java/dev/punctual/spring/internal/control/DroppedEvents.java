package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.HealthDetails;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Counts the events that found a listener's queue full. It depends on no listener, so meters can depend on it. */
public final class DroppedEvents implements HealthDetails {

    private final LongAdder count = new LongAdder();

    public long count() {
        return count.sum();
    }

    @Override
    public Map<String, Object> details() {
        return count() == 0 ? Map.of() : Map.of("droppedListenerEvents", count());
    }

    void add() {
        count.increment();
    }
}
