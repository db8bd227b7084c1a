package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.FireSeries;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import java.time.Clock;
import java.time.ZoneId;
import java.util.Locale;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.util.ConcurrentLruCache;

/** Turns cron expressions into schedules. Tasks with one expression share one series, and so what it remembers. */
public final class Crons {

    /** How many entries each cache in this package keeps. Expressions can come from users without end. */
    static final int CACHE_SIZE = 1024;

    /** Room for every second, minute and hour listed one by one. */
    public static final int LONGEST_EXPRESSION = 1_000;

    public static final int LONGEST_ZONE = 100;

    private static final ConcurrentLruCache<Request, Schedule.Cron> SCHEDULES =
            new ConcurrentLruCache<>(CACHE_SIZE, Crons::build);

    private record Request(String expression, ZoneId zone, Dst dst) {}

    private Crons() {}

    /**
     * Returns the expression's fires in a zone.
     *
     * @throws InvalidCronException if Spring refuses the expression
     */
    public static Schedule.Cron parse(String expression, ZoneId zone, Dst dst) {
        return SCHEDULES.get(new Request(expression, zone, dst));
    }

    /**
     * Returns the fires that Spring gives a trigger that was built in code.
     *
     * @param plainTrigger of exactly this class, since a subclass may hold state
     * @param clock gives the zone if the trigger has none
     */
    public static Schedule.Cron of(CronTrigger plainTrigger, Clock clock) {
        CronPattern pattern = CronPattern.of(plainTrigger.getExpression());
        return new Schedule.Cron(pattern.expression(), null, new SpringSeries(plainTrigger, clock.getZone(), pattern));
    }

    /**
     * Returns the zone with this id, in any letter case: a region, an offset or an abbreviation with one meaning.
     *
     * @throws InvalidCronException if there is none
     */
    public static ZoneId zone(String id) {
        return Zones.find(id);
    }

    /** Returns the schedule's expression under this zone and rule: the schedule itself, if it has them already. */
    public static Schedule.Cron under(Schedule.Cron cron, ZoneId zone, Dst dst) {
        Dst present = cron.fires() instanceof OnceSeries ? Dst.ONCE : Dst.SPRING;
        return zone.equals(cron.zone()) && dst == present ? cron : parse(cron.expression(), zone, dst);
    }

    /** Says whether the schedule names no day that exists, as with {@code 0 0 0 30 2 *}. */
    public static boolean neverFires(Schedule.Cron cron) {
        return cron.fires() instanceof CronSeries series && !series.pattern.everMatches();
    }

    /**
     * Checks what an annotation gives Spring, which is stricter about zones than {@link #zone} is.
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

    private static Schedule.Cron build(Request request) {
        CronPattern pattern = CronPattern.of(request.expression());
        ZoneId zone = request.zone();
        FireSeries fires = switch (request.dst()) {
            case ONCE -> new OnceSeries(pattern, zone.getRules());
            case SPRING -> new SpringSeries(new CronTrigger(pattern.expression(), zone), zone, pattern);
        };
        return new Schedule.Cron(pattern.expression(), zone, fires);
    }
}
