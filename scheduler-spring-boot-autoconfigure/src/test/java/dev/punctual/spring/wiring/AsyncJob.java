package dev.punctual.spring.wiring;

import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.Scheduled;

/** A method that returns before its work ends. */
class AsyncJob extends Runs {

    @Async
    @Scheduled(fixedRate = 1, timeUnit = TimeUnit.HOURS)
    public void tick() {
        run();
    }

    @EnableAsync(proxyTargetClass = true)
    static class Enabled {}
}
