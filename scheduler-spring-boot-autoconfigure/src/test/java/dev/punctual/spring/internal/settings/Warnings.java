package dev.punctual.spring.internal.settings;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the warnings of the {@code dev.punctual} logger. */
final class Warnings extends Handler {

    private final List<String> lines = new CopyOnWriteArrayList<>();

    private Warnings() {}

    static List<String> during(Runnable action) {
        Logger logger = Logger.getLogger("dev.punctual");
        Warnings warnings = new Warnings();
        logger.addHandler(warnings);
        try {
            action.run();
        } finally {
            logger.removeHandler(warnings);
        }
        return warnings.lines;
    }

    @Override
    public void publish(LogRecord line) {
        if (Level.WARNING.equals(line.getLevel())) {
            lines.add(line.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
