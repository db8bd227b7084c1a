package dev.punctual.internal.log;

import java.lang.System.Logger.Level;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Where {@link Log} writes in place of the JDK's logger. Providers are found by {@link java.util.ServiceLoader}. */
public interface LogSink {

    /** The name of the logger. */
    String NAME = "dev.punctual";

    /** Writes a line at {@code INFO}, {@code WARNING} or {@code ERROR}. */
    void write(Level level, String line, @Nullable Throwable cause);

    /** Marks what the calling thread logs as being about a fire, as in an MDC. Returns the step that undoes it. */
    default Runnable enter(String task, Instant due) {
        return () -> {};
    }
}
