package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import java.time.Clock;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.util.ConcurrentLruCache;

/** Turns cron expressions into schedules. Tasks with one expression share one series, and so what it remembers. */
public final class Crons {

    /** How many entries each cache in this package keeps. Expressions can come from users without end. */
    static final int CACHE_SIZE = 1024;

    /** Room for every second, minute and hour listed one by one. */
    public static final int LONGEST_EXPRESSION = 1_000;

    public static final int LONGEST_ZONE = 100;

    private static final ConcurrentLruCache<Request, Schedule> SCHEDULES =
            new ConcurrentLruCache<>(CACHE_SIZE, Crons::build);

    private record Request(String expression, @Nullable ZoneId zone, Dst dst) {}

    private Crons() {}

    /**
     * Returns the expression's fires in a zone.
     *
     * @throws InvalidCronException if Spring refuses the expression
     */
    public static Schedule parse(String expression, ZoneId zone, Dst dst) {
        return SCHEDULES.get(new Request(expression, zone, dst));
    }

    /**
     * Returns the fires that Spring gives a trigger that was built in code.
     *
     * @param plainTrigger of exactly this class, since a subclass may hold state
     * @param clock gives the zone if the trigger has none
     */
    public static Schedule of(CronTrigger plainTrigger, Clock clock) {
        CronPattern pattern = CronPattern.of(plainTrigger.getExpression());
        // Such fires are the same in every zone, so all these triggers can share one series and what it remembers.
        return pattern.matchesEveryMinute()
                ? SCHEDULES.get(new Request(pattern.expression(), null, Dst.SPRING))
                : Schedule.cron(
                        pattern.expression(),
                        null,
                        Dst.SPRING,
                        new SpringSeries(plainTrigger, clock.getZone(), pattern));
    }

    /**
     * Returns the zone with this id, in any letter case: a region, an offset or an abbreviation with one meaning.
     *
     * @throws InvalidCronException if there is none
     */
    public static ZoneId zone(String id) {
        return Zones.find(id);
    }

    /** Returns a schedule in the zone that it has, under a rule for daylight saving. */
    public static Schedule under(Schedule schedule, Dst dst) {
        ZoneId zone = schedule.zone();
        return zone == null ? schedule : schedule.inZone(zone, dst, Crons::parse);
    }

    /** Checks what an annotation gives Spring, which is stricter about zones than {@link #zone} is.
     *
     * @param zone blank for none
     * @throws InvalidCronException if Spring would refuse either
     */
    public static void checkAsSpringDoes(String expression, String zone) {
        CronPattern.of(expression);
        if (!zone.isBlank()) {
            Zones.checkAsSpringDoes(zone);
        }
    }

    /** Refuses a text that would take long to parse or to find a near miss for, without repeating it. */
    static void checkLength(String what, String text, int longest) {
        if (text.length() > longest) {
            throw new InvalidCronException(
                    String.format(Locale.ROOT, "The %s has %,d characters.", what, text.length()),
                    String.format(Locale.ROOT, "Write at most %,d.", longest),
                    null);
        }
    }

    private static Schedule build(Request request) {
        CronPattern pattern = CronPattern.of(request.expression());
        ZoneId zone = Objects.requireNonNullElse(request.zone(), ZoneOffset.UTC);
        CronFires fires = switch (request.dst()) {
            case ONCE -> new OnceSeries(pattern, zone.getRules());
            case SPRING -> new SpringSeries(new CronTrigger(pattern.expression(), zone), zone, pattern);
        };
        return Schedule.cron(pattern.expression(), request.zone(), request.dst(), fires);
    }
}
