package dev.punctual.internal.virtual;

import dev.punctual.internal.time.Nanos;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;

/** The wall clock of a virtual timebase, in one zone. */
final class VirtualClock extends Clock {

    final VirtualTimebase timebase;
    private final ZoneId zone;

    VirtualClock(VirtualTimebase timebase, ZoneId zone) {
        this.timebase = timebase;
        this.zone = zone;
    }

    @Override
    public ZoneId getZone() {
        return zone;
    }

    @Override
    public Clock withZone(ZoneId other) {
        return new VirtualClock(timebase, other);
    }

    @Override
    public Instant instant() {
        return Nanos.toInstant(timebase.wallTime());
    }

    @Override
    public String toString() {
        return "VirtualClock[" + instant() + ", " + zone + "]";
    }
}
