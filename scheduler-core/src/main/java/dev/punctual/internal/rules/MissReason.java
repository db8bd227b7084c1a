package dev.punctual.internal.rules;

/** Why a fire was lost. */
public enum MissReason {
    /** Other tasks held every thread. */
    STARVED,
    /** The task's own run was still going. */
    OVERRUN,
    /** The process was frozen, or the clock jumped forward. */
    STALLED,
    /** No replica could claim it. */
    DOWNTIME
}
