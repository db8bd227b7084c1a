package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.LocalDateTime;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.LongPredicate;

/**
 * The fires of a cron under {@code skip-to}. Each <em>nominal</em> fire, which is the cron's, lands on the nearest day
 * that the calendar keeps, and stays where it is if there is none.
 *
 * <p>A calendar may skip part of a day, so fires need not land in order. The next to land is therefore found by merging
 * the nominal fires of each distance, from 0 to 31 days. Landing every fire of the next 31 days was turned down: for a
 * per-minute cron it asks the calendar 44,000 times a fire.
 */
final class MovedFires {

    static final int MOST_DAYS = 31;

    /** A nominal fire, and where it would be if it moved by so many days. */
    private record Candidate(long nominal, int days, long instant) {}

    private final CronFires cron;
    private final DatedFires nominals;
    private final LongPredicate skips;

    /** 1 if fires move to later days, and -1 if to earlier ones. */
    private final int direction;

    MovedFires(CronFires cron, DatedFires nominals, LongPredicate skips) {
        this.cron = cron;
        this.nominals = nominals;
        this.skips = skips;
        this.direction = nominals.inForce.skipTo() == TaskSettings.SkipTo.NEXT_DAY ? 1 : -1;
    }

    /** Returns the first instant strictly after the time at which a fire lands, or {@link Nanos#NEVER}. */
    long after(long time) {
        long unmoved = nominalAfter(time);
        // Fires fall on whole seconds, so nothing can land before this one.
        return Nanos.minus(unmoved, time) <= Nanos.SECOND && !skips.test(unmoved) ? unmoved : after(time, 0);
    }

    /** Returns the cron's fire behind a fire, the nearest if several are. It does not depend on the calendar. */
    long nominalOf(long fire) {
        for (int days = 0; days <= MOST_DAYS; days++) {
            long nominal = firstThatMovesTo(fire, days);
            if (nominal != Nanos.NEVER && moved(nominal, days) == fire) {
                return nominal;
            }
        }
        return fire;
    }

    /**
     * Returns the fire to wait for in place of a planned one, by what the calendar says now. A fire that should have
     * moved into the past stays where it was planned. Earlier nominal fires are left out, since they have been dealt with.
     *
     * @param settled the time up to which fires have been accounted for
     */
    long replan(long planned, long settled) {
        long nominal = nominalOf(planned);
        long landing = moved(nominal, daysMoved(nominal));
        return landing == planned || (landing < planned && landing <= settled)
                ? planned
                : after(Math.min(landing, planned) - 1, nominal);
    }

    /** Returns the first instant after the time to which a change of the calendar could bring a planned fire forward. */
    long nextChance(long planned, long time) {
        long nominal = nominalOf(planned);
        long earliest = Nanos.NEVER;
        for (int days = 0; days <= MOST_DAYS; days++) {
            long instant = moved(nominal, days);
            earliest = instant > time && instant < planned ? Math.min(earliest, instant) : earliest;
        }
        return earliest;
    }

    /** Returns by how much moves have lengthened the wait from a time to the fire that follows it. */
    long addedWait(long time, long nextFire) {
        long nominal = nominalAfter(time);
        if (nominal >= nextFire) {
            return 0;
        }
        return direction > 0
                ? nextFire - nominal
                : nominals.span(nominal, nextFire - 1, Schedule.MOST_COUNTED).last() - time;
    }

    private long after(long time, long earliestNominal) {
        PriorityQueue<Candidate> candidates = new PriorityQueue<>(Comparator.comparingLong(Candidate::instant));
        for (int days = 0; days <= MOST_DAYS && time < Nanos.NEVER - 1; days++) {
            long first = firstThatMovesTo(time + 1, days);
            offer(candidates, first < earliestNominal ? nominalAfter(earliestNominal - 1) : first, days);
        }
        long asked = Nanos.NEVER;
        boolean isSkipped = false;
        while (!candidates.isEmpty()) {
            Candidate next = candidates.remove();
            if (next.instant() > time) {
                isSkipped = next.instant() == asked ? isSkipped : skips.test(next.instant());
                asked = next.instant();
                if (next.days() == 0
                        ? !isSkipped || daysMoved(asked) == 0
                        : !isSkipped && passesOnlySkippedDays(next)) {
                    return next.instant();
                }
            }
            offer(candidates, nominals.after(next.nominal()), next.days());
        }
        return Nanos.NEVER;
    }

    private void offer(PriorityQueue<Candidate> candidates, long nominal, int days) {
        if (nominal != Nanos.NEVER) {
            candidates.add(new Candidate(nominal, days, moved(nominal, days)));
        }
    }

    /** Begins beside the day that it would land on, which settles most candidates with one question. */
    private boolean passesOnlySkippedDays(Candidate candidate) {
        for (int days = candidate.days() - 1; days >= 0; days--) {
            if (!skips.test(moved(candidate.nominal(), days))) {
                return false;
            }
        }
        return true;
    }

    /** Returns how far a nominal fire moves, which is no day if the calendar leaves none. */
    private int daysMoved(long nominal) {
        for (int days = 0; days <= MOST_DAYS; days++) {
            if (!skips.test(moved(nominal, days))) {
                return days;
            }
        }
        return 0;
    }

    /** Returns the first nominal fire that a move by so many days takes to the instant or beyond. */
    private long firstThatMovesTo(long instant, int days) {
        if (days == 0) {
            return nominalAfter(instant - 1);
        }
        // Taken just before the instant, since the end of a gap stands for all the local times in it.
        LocalDateTime before = local(instant - 1).minusDays((long) direction * days);
        long nominal = nominalAfter(DateBound.instantOf(before, nominals.zone) - 1);
        while (nominal != Nanos.NEVER && moved(nominal, days) < instant) {
            nominal = nominals.after(nominal);
        }
        return nominal;
    }

    private long moved(long nominal, int days) {
        if (days == 0) {
            return nominal;
        }
        LocalDateTime named = local(nominal).minusNanos(cron.delayByGap(nominal));
        return DateBound.instantOf(named.plusDays((long) direction * days), nominals.zone);
    }

    private long nominalAfter(long time) {
        return nominals.after(time, time);
    }

    private LocalDateTime local(long instant) {
        return LocalDateTime.ofInstant(Nanos.toInstant(instant), nominals.zone);
    }
}
