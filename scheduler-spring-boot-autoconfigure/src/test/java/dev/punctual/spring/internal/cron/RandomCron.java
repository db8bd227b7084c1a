package dev.punctual.spring.internal.cron;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An expression whose meaning is known without parsing it, in a zone and near a change of that zone's offset. */
record RandomCron(
        Set<Integer> seconds,
        Set<Integer> minutes,
        Set<Integer> hours,
        Set<Integer> weekdays,
        ZoneId zone,
        long change) {

    static final List<ZoneId> ZONES =
            ZoneId.getAvailableZoneIds().stream().sorted().map(ZoneId::of).toList();

    private static final Instant EARLIEST = Instant.parse("1975-01-01T00:00:00Z");
    private static final long SIXTY_YEARS = 60L * 365 * 86_400;

    static RandomCron in(ZoneId zone, Random random) {
        Instant someTime = EARLIEST.plusSeconds(random.nextLong(SIXTY_YEARS));
        ZoneOffsetTransition change = zone.getRules().previousTransition(someTime);
        if (change == null || change.getInstant().isBefore(EARLIEST)) {
            change = null;
        }
        Set<Integer> hours = some(0, 23, random);
        if (change != null && random.nextInt(4) > 0) {
            hours.add((change.isGap() ? change.getDateTimeBefore() : change.getDateTimeAfter()).getHour());
        }
        return new RandomCron(
                some(0, 59, random),
                some(0, 59, random),
                hours,
                random.nextBoolean() ? all(1, 7) : some(1, 7, random),
                zone,
                change == null ? someTime.getEpochSecond() : change.toEpochSecond());
    }

    String expression() {
        return list(seconds) + " " + list(minutes) + " " + list(hours) + " * * " + list(weekdays);
    }

    /** Says whether the minute matches, whatever the second. */
    boolean matchesMinute(LocalDateTime time) {
        return minutes.contains(time.getMinute())
                && hours.contains(time.getHour())
                && weekdays.contains(time.getDayOfWeek().getValue());
    }

    private static Set<Integer> some(int least, int most, Random random) {
        if (random.nextInt(6) == 0) {
            return all(least, most);
        }
        Set<Integer> values = new TreeSet<>();
        random.ints(1 + random.nextInt(4), least, most + 1).forEach(values::add);
        if (random.nextInt(3) == 0) {
            values.add(least);
        }
        return values;
    }

    private static Set<Integer> all(int least, int most) {
        return IntStream.rangeClosed(least, most).boxed().collect(Collectors.toCollection(TreeSet::new));
    }

    private static String list(Set<Integer> values) {
        return values.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
