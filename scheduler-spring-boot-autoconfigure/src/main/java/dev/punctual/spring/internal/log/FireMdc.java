package dev.punctual.spring.internal.log;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Puts a fire in SLF4J's mapped diagnostic context. Only this class needs that library. */
final class FireMdc {

    private static final String TASK = "scheduling.task";
    private static final String DUE = "scheduling.due";

    /** The text of a whole second, with the {@code Z} at its end. */
    private record Second(long epochSecond, String text) {}

    /** Any thread may replace it. */
    private static volatile Second latest = new Second(0, Instant.EPOCH.toString());

    private FireMdc() {}

    /** Returns the step that brings back what the keys held before. */
    static Runnable enter(String task, Instant due) {
        String outerTask = MDC.get(TASK);
        String outerDue = MDC.get(DUE);
        MDC.put(TASK, task);
        MDC.put(DUE, format(due));
        return () -> {
            restore(TASK, outerTask);
            restore(DUE, outerDue);
        };
    }

    /** Gives what {@link Instant#toString} does. That would be a fifth of the cost of a run, so the second is remembered. */
    static String format(Instant due) {
        Second second = latest;
        if (second.epochSecond() != due.getEpochSecond()) {
            second = new Second(
                    due.getEpochSecond(),
                    Instant.ofEpochSecond(due.getEpochSecond()).toString());
            latest = second;
        }
        if (due.getNano() == 0) {
            return second.text();
        }
        int fraction = 1_000_000_000 + due.getNano();
        while (fraction % 1_000 == 0) {
            fraction /= 1_000;
        }
        // The leading 1 has kept the zeros, and gives way to the point.
        int point = second.text().length() - 1;
        StringBuilder text = new StringBuilder(point + 11).append(second.text());
        text.setLength(point);
        text.append(fraction).append('Z').setCharAt(point, '.');
        return text.toString();
    }

    private static void restore(String key, @Nullable String value) {
        if (value == null) {
            MDC.remove(key);
        } else {
            MDC.put(key, value);
        }
    }
}
