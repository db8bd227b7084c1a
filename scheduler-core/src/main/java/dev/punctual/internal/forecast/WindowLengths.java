package dev.punctual.internal.forecast;

import dev.punctual.internal.time.Nanos;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Picks the lengths of time after which tasks may repeat what they did. A poor pick costs speed, never exactness. */
final class WindowLengths {

    private static final long DAY = Nanos.of(Duration.ofDays(1));

    /** A window is worth watching only if this many fit into the next longer one, or into the horizon. */
    private static final int FEWEST_REPEATS = 4;

    private WindowLengths() {}

    /** Returns the lengths, longest first. */
    static List<Long> of(List<SimulatedTask> tasks, long horizon) {
        TreeSet<Long> lengths = new TreeSet<>(commonMultiples(tasks.stream(), horizon));
        // A fixed delay that others hold up takes on their rhythm, whatever its own period.
        lengths.addAll(commonMultiples(
                tasks.stream().filter(task -> task.state.schedule().delayAfterRun() == 0), horizon));
        return List.copyOf(lengths.descendingSet());
    }

    /** Returns common multiples of the shortest period, of the shortest two, and so on. */
    private static List<Long> commonMultiples(Stream<SimulatedTask> tasks, long horizon) {
        long longest = horizon / FEWEST_REPEATS;
        long[] periods = LongStream.concat(tasks.mapToLong(task -> task.period), LongStream.of(DAY, 7 * DAY))
                .filter(period -> period <= longest)
                .sorted()
                .distinct()
                .toArray();
        TreeSet<Long> multiples = new TreeSet<>();
        long multiple = 1;
        for (long period : periods) {
            long factor = period
                    / BigInteger.valueOf(period)
                            .gcd(BigInteger.valueOf(multiple))
                            .longValue();
            if (factor <= longest / multiple) {
                multiple *= factor;
                multiples.add(multiple);
            }
        }
        List<Long> kept = new ArrayList<>();
        for (Long length = multiples.floor(longest);
                length != null;
                length = multiples.floor(length / FEWEST_REPEATS)) {
            kept.add(length);
        }
        return kept;
    }
}
