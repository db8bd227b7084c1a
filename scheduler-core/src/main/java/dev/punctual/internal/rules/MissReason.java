package dev.punctual.internal.rules;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Why a fire was lost. */
public enum MissReason {
    /** Other tasks held every thread. */
    STARVED,
    /** The task's own run was still going. */
    OVERRUN,
    /** The process was frozen, or the clock jumped forward. */
    STALLED,
    /** No replica could claim it. */
    DOWNTIME;

    /** Returns a count for every reason, in order. */
    public static Map<MissReason, Long> each(ToLongFunction<MissReason> count) {
        Map<MissReason, Long> counts = new EnumMap<>(MissReason.class);
        for (MissReason reason : values()) {
            counts.put(reason, count.applyAsLong(reason));
        }
        return Collections.unmodifiableMap(counts);
    }
}
