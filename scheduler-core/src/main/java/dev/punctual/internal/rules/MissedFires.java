package dev.punctual.internal.rules;

/**
 * Consecutive fires that were missed for one reason.
 *
 * @param first the earliest, in nanoseconds since the epoch
 * @param last the latest, likewise
 */
public record MissedFires(long first, long last, long count, MissReason reason) {}
