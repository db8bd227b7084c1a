package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.LogSink;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Collects what Punctual logs at some levels, from any thread, until it is closed. */
public final class Logged implements AutoCloseable {

    private static final List<Logged> OPEN = new CopyOnWriteArrayList<>();

    private final List<Level> levels;
    private final List<String> lines = new CopyOnWriteArrayList<>();

    /** A sink of its own, because Boot removes Logback's appenders each time an application starts. */
    public static final class Sink implements LogSink {
        @Override
        public void write(Level level, String line, Throwable cause) {
            OPEN.stream().filter(logged -> logged.levels.contains(level)).forEach(logged -> logged.lines.add(line));
        }
    }

    private Logged(Level... levels) {
        this.levels = List.of(levels);
        OPEN.add(this);
    }

    public static Logged fromNow() {
        return new Logged(Level.values());
    }

    public static List<String> warningsDuring(Runnable action) {
        return during(Level.WARNING, action);
    }

    public static List<String> infoDuring(Runnable action) {
        return during(Level.INFO, action);
    }

    public String text() {
        return String.join("\n", lines) + "\n";
    }

    @Override
    public void close() {
        OPEN.remove(this);
    }

    private static List<String> during(Level level, Runnable action) {
        try (Logged logged = new Logged(level)) {
            action.run();
            return logged.lines;
        }
    }
}
