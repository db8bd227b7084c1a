package dev.punctual.internal.log;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code dev.punctual} logger. Appenders are foreign code: call this outside every lock. It never throws. */
public final class Log {

    private static final List<LogSink> SINKS = findSinks();
    private static final Pattern LINE_BREAKING = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    private Log() {}

    /** Initialises the classes used here. One that is first needed with no memory left stays unusable for good. */
    public static void prepare() {
        Objects.requireNonNull(Level.ERROR);
    }

    public static void info(String message) {
        log(Level.INFO, message, null);
    }

    public static void warn(String message) {
        log(Level.WARNING, message, null);
    }

    public static void error(String message, @Nullable Throwable cause) {
        log(Level.ERROR, message, cause);
    }

    /** Marks what the calling thread logs as being about a fire, and returns the step that undoes it. */
    public static Runnable enter(String task, Instant due) {
        Runnable leave = null;
        for (LogSink sink : SINKS) {
            Runnable outer = leave;
            Runnable inner = sink.enter(task, due);
            leave = outer == null
                    ? inner
                    : () -> {
                        inner.run();
                        outer.run();
                    };
        }
        return Objects.requireNonNull(leave);
    }

    /** Writes lines that are about a fire. */
    public static void about(String task, Instant due, Runnable lines) {
        Runnable leave = enter(task, due);
        try {
            lines.run();
        } finally {
            leave.run();
        }
    }

    /** Replaces control characters, so that users' text cannot end a log line or forge another. */
    public static String oneLine(String text) {
        return LINE_BREAKING.matcher(text).replaceAll(" ");
    }

    /** Writes a duration for people: {@code 250ms}, {@code 2.5s}, {@code 1h 5m}. */
    public static String brief(Duration duration) {
        if (duration.abs().compareTo(Duration.ofSeconds(1)) < 0) {
            return duration.toMillis() + "ms";
        }
        Duration tenths = duration.withNanos(duration.getNano() / 100_000_000 * 100_000_000);
        return tenths.toString().substring(2).replaceAll("([HM])(?!$)", "$1 ").toLowerCase(Locale.ROOT);
    }

    private static List<LogSink> findSinks() {
        List<LogSink> provided = ServiceLoader.load(LogSink.class, LogSink.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
        LogSink jdk = (level, line, cause) -> System.getLogger(LogSink.NAME).log(level, line, cause);
        return provided.isEmpty() ? List.of(jdk) : provided;
    }

    private static void log(Level level, String message, @Nullable Throwable cause) {
        try {
            for (LogSink sink : SINKS) {
                sink.write(level, oneLine(message), cause);
            }
        } catch (Throwable ignored) {
            // A broken log has nowhere to be reported, and must not stop a worker.
        }
    }
}
