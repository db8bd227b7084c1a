package dev.punctual.sample;

import java.time.Duration;
import org.springframework.stereotype.Component;

/** Stands in for the queries and remote calls of real tasks. The tests replace it, and spend virtual time instead. */
@Component
class Workload {

    void spend(Duration duration) throws InterruptedException {
        Thread.sleep(duration.toMillis());
    }
}
