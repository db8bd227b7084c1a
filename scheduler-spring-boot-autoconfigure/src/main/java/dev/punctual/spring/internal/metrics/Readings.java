package dev.punctual.spring.internal.metrics;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The meters in one registry whose values are read when it is scraped.
 *
 * <p>A filter may give several tasks' meters one id. Micrometer then keeps the first and ignores the rest, so each
 * meter here reads every source that was registered under its id.
 */
final class Readings {

    /** The sources of one meter. */
    static final class Reading {

        /** Replaced under the lock of the {@link Readings}. Nearly always there is one. */
        private volatile List<DoubleSupplier> sources;

        private final DoubleBinaryOperator combination;

        private Reading(DoubleSupplier first, DoubleBinaryOperator combination) {
            this.sources = List.of(first);
            this.combination = combination;
        }

        /** Returns not-a-number if no source has a value. */
        double value() {
            return sources.stream()
                    .mapToDouble(DoubleSupplier::getAsDouble)
                    .filter(value -> !Double.isNaN(value))
                    .reduce(combination)
                    .orElse(Double.NaN);
        }
    }

    /** Holds the readings too, which Micrometer holds only weakly. Guarded by this. */
    private final Map<Meter.Id, Reading> byId = new HashMap<>();

    /** Adds a source to the meter that the registration gives, be that a new one or not. */
    synchronized void add(
            DoubleSupplier source, DoubleBinaryOperator combination, Function<Reading, Meter> registration) {
        Reading fresh = new Reading(source, combination);
        Reading earlier = byId.putIfAbsent(registration.apply(fresh).getId(), fresh);
        if (earlier != null) {
            earlier.sources =
                    Stream.concat(earlier.sources.stream(), Stream.of(source)).toList();
        }
    }

    synchronized void removeFrom(MeterRegistry registry) {
        byId.keySet().forEach(registry::remove);
    }
}
