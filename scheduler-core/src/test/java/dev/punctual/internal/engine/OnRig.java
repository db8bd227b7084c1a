package dev.punctual.internal.engine;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives a test a rig of one thread, and what has been logged. */
public abstract class OnRig {

    private static final Logger LOGGER = Logger.getLogger("dev.punctual");

    protected final List<String> log = new CopyOnWriteArrayList<>();
    protected Rig rig = new Rig(1);

    private final Handler capture = new Handler() {
        @Override
        public void publish(LogRecord line) {
            log.add(line.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    @BeforeEach
    void captureLog() {
        LOGGER.addHandler(capture);
        LOGGER.setUseParentHandlers(false);
    }

    @AfterEach
    void closeRig() {
        rig.close();
        LOGGER.removeHandler(capture);
        LOGGER.setUseParentHandlers(true);
    }
}
