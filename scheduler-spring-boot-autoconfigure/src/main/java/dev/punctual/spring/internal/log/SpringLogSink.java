package dev.punctual.spring.internal.log;

import dev.punctual.internal.log.LogSink;
import java.lang.System.Logger.Level;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Boot takes down its bridge from the JDK's logger when the context stops, and lines written after that are lost. */
public final class SpringLogSink implements LogSink {

    private static final boolean HAS_SLF4J =
            ClassUtils.isPresent("org.slf4j.MDC", SpringLogSink.class.getClassLoader());

    private final Log log = LogFactory.getLog(NAME);

    @Override
    public void write(Level level, String line, @Nullable Throwable cause) {
        switch (level) {
            case ERROR -> log.error(line, cause);
            case WARNING -> log.warn(line, cause);
            default -> log.info(line, cause);
        }
    }

    @Override
    public Runnable enter(String task, Instant due) {
        return HAS_SLF4J ? FireMdc.enter(task, due) : LogSink.super.enter(task, due);
    }
}
