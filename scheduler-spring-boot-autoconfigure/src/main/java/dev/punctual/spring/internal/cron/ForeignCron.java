package dev.punctual.spring.internal.cron;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.scheduling.support.CronExpression;

/** Advice on an expression that Spring has refused, which is most often Unix or Quartz cron. */
final class ForeignCron {

    private static final String SIX_FIELDS =
            "Write six fields: second, minute, hour, day of month, month and day of week, as in '0 30 2 * * MON-FRI'.";

    private static final int UNIX_FIELDS = 5;
    private static final int QUARTZ_FIELDS = 7;
    private static final List<String> QUARTZ_WEEKDAYS = List.of("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");
    private static final Pattern QUARTZ_WEEKDAY_NUMBER = Pattern.compile("(?<![/#\\d])[1-7](?!\\d)");

    private ForeignCron() {}

    /** Says how to mend the expression, whose fields are one space apart. */
    static String fix(String expression) {
        if (expression.startsWith("\"") || expression.startsWith("'")) {
            return "Remove the quotes, which are read as part of the value.";
        }
        List<String> fields = List.of(expression.split(" "));
        Optional<String> rewrite = switch (fields.size()) {
            case UNIX_FIELDS -> fromUnix(fields);
            case QUARTZ_FIELDS -> fromQuartz(fields);
            default -> Optional.empty();
        };
        return rewrite.orElse(SIX_FIELDS);
    }

    private static Optional<String> fromUnix(List<String> fields) {
        String time = "0 " + fields.get(0) + " " + fields.get(1);
        String days = fields.get(2);
        String months = fields.get(3);
        // A step over "*" starts on Sunday in Unix cron, and on Monday in Spring's.
        String weekdays = fields.get(4).replace("*/", "SUN-SAT/");
        Optional<String> both = valid(String.join(" ", time, days, months, weekdays));
        if (isOpen(days) || isOpen(fields.get(4))) {
            return both.map(rewritten -> "If this is Unix cron, add a field for the second: '" + rewritten + "'.");
        }
        String byDay = String.join(" ", time, days, months, "*");
        String byWeekday = String.join(" ", time, "*", months, weekdays);
        return both.map(unused -> "Unix cron fires when the day of month or the day of week matches, and Spring only"
                + " when both do, so no one expression is equivalent. Use two schedules, '" + byDay + "' and '"
                + byWeekday + "'; a day that matches both then has two fires.");
    }

    private static Optional<String> fromQuartz(List<String> fields) {
        String weekdays = Arrays.stream(fields.get(5).split(","))
                .map(ForeignCron::fromQuartzWeekday)
                .collect(Collectors.joining(","));
        Optional<String> yearly = valid(String.join(" ", fields.subList(0, 5)) + " " + weekdays);
        String years = fields.get(6);
        if (years.equals("*") || years.equals("?")) {
            return yearly.map(rewritten -> "If this is Quartz cron, the six-field equivalent is '" + rewritten + "'.");
        }
        return yearly.map(rewritten -> "Spring has no field for the year, so no expression is equivalent. '" + rewritten
                + "' fires in every year; the task would have to check for " + years + " itself.");
    }

    /** Quartz counts weekdays from Sunday as 1, and ends its week on Saturday. Names mean the same to both. */
    private static String fromQuartzWeekday(String item) {
        if (item.equalsIgnoreCase("L")) {
            return "SAT";
        }
        String named = QUARTZ_WEEKDAY_NUMBER
                .matcher(item)
                .replaceAll(number -> QUARTZ_WEEKDAYS.get(Integer.parseInt(number.group()) - 1));
        boolean isOpenEndedStep = named.contains("/") && !named.contains("-");
        return isOpenEndedStep ? named.replace("*", "SUN").replace("/", "-SAT/") : named;
    }

    private static boolean isOpen(String field) {
        return field.startsWith("*") || field.equals("?");
    }

    private static Optional<String> valid(String expression) {
        return Optional.of(expression).filter(CronExpression::isValidExpression);
    }
}
