package dev.punctual.spring.internal.cluster;

import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** What Punctual logs, from any thread, until this is closed. */
final class LogLines extends Handler {

    private final Logger logger = Logger.getLogger("dev.punctual");
    private final StringBuffer lines = new StringBuffer();

    LogLines() {
        logger.addHandler(this);
    }

    String text() {
        return lines.toString();
    }

    @Override
    public void publish(LogRecord line) {
        lines.append(line.getMessage() + "\n");
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
    }
}
