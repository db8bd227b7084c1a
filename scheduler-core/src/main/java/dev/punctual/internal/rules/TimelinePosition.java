package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Timeline.Activity;

/**
 * All that a timeline remembers besides its schedule and settings, on the wall clock.
 *
 * @param onlyFire of a one-time task that follows another schedule for now
 */
record TimelinePosition(long next, long oldestWaiting, long waiting, Activity activity, boolean held, long onlyFire) {}
