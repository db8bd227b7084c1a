package dev.punctual.spring.wiring;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Offers {@code CapturedOutput} that holds our log too, which outside {@code SpringApplication} goes past Logback. */
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith({OutputCaptureExtension.class, CapturesLog.Bridge.class})
@interface CapturesLog {

    final class Bridge implements BeforeEachCallback, AfterEachCallback {

        private final Logger logger = Logger.getLogger("dev.punctual");
        private final SLF4JBridgeHandler handler = new SLF4JBridgeHandler();

        @Override
        public void beforeEach(ExtensionContext test) {
            logger.addHandler(handler);
            logger.setUseParentHandlers(false);
        }

        @Override
        public void afterEach(ExtensionContext test) {
            logger.setUseParentHandlers(true);
            logger.removeHandler(handler);
        }
    }
}
