package dev.punctual.spring.internal.log;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Puts a fire in SLF4J's mapped diagnostic context. Only this class needs that library. */
final class FireMdc {

    private static final String TASK = "scheduling.task";
    private static final String DUE = "scheduling.due";

    /** The text of a whole second, with the {@code Z} at its end. */
    private static final class Second {
        final long epochSecond;
        final String text;
        final byte[] ascii;

        Second(long epochSecond) {
            this.epochSecond = epochSecond;
            this.text = Instant.ofEpochSecond(epochSecond).toString();
            this.ascii = text.getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    /** Any thread may replace it. */
    private static volatile Second latest = new Second(0);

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
        if (second.epochSecond != due.getEpochSecond()) {
            second = new Second(due.getEpochSecond());
            latest = second;
        }
        if (due.getNano() == 0) {
            return second.text;
        }
        int nanos = due.getNano();
        int digits = nanos % 1_000_000 == 0 ? 3 : nanos % 1_000 == 0 ? 6 : 9;
        int point = second.text.length() - 1;
        byte[] text = Arrays.copyOf(second.ascii, point + 11);
        putThreeDigits(nanos / 1_000_000, text, point + 1);
        putThreeDigits(nanos / 1_000 % 1_000, text, point + 4);
        putThreeDigits(nanos % 1_000, text, point + 7);
        text[point] = '.';
        text[point + digits + 1] = 'Z';
        return new String(text, 0, point + digits + 2, StandardCharsets.ISO_8859_1);
    }

    private static void putThreeDigits(int number, byte[] text, int at) {
        text[at] = (byte) ('0' + number / 100);
        text[at + 1] = (byte) ('0' + number / 10 % 10);
        text[at + 2] = (byte) ('0' + number % 10);
    }

    private static void restore(String key, @Nullable String value) {
        if (value == null) {
            MDC.remove(key);
        } else {
            MDC.put(key, value);
        }
    }
}
