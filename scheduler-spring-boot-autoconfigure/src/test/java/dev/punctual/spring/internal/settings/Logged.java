package dev.punctual.spring.internal.settings;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the lines of the {@code dev.punctual} logger at one level. */
public final class Logged extends Handler {

    private final Level level;
    private final List<String> lines = new CopyOnWriteArrayList<>();

    private Logged(Level level) {
        this.level = level;
    }

    public static List<String> warningsDuring(Runnable action) {
        return during(Level.WARNING, action);
    }

    public static List<String> infoDuring(Runnable action) {
        return during(Level.INFO, action);
    }

    private static List<String> during(Level level, Runnable action) {
        Logger logger = Logger.getLogger("dev.punctual");
        Logged logged = new Logged(level);
        logger.addHandler(logged);
        try {
            action.run();
        } finally {
            logger.removeHandler(logged);
        }
        return logged.lines;
    }

    @Override
    public void publish(LogRecord line) {
        if (level.equals(line.getLevel())) {
            lines.add(line.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
