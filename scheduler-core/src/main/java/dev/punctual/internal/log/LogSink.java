package dev.punctual.internal.log;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Where {@link Log} writes in place of the JDK's logger. Providers are found by {@link java.util.ServiceLoader}. */
public interface LogSink {

    /** The name of the logger. */
    String NAME = "dev.punctual";

    /** Writes a line at {@code INFO}, {@code WARNING} or {@code ERROR}. */
    void write(Level level, String line, @Nullable Throwable cause);
}
