package dev.punctual.sample;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Each tenant picks the time of its own digest. {@code application-tenants.yml} says how to try it. */
@Profile("tenants")
@RestController
@RequestMapping("/tenants/{tenant}/digest")
class TenantDigests {

    private static final Logger log = LoggerFactory.getLogger(TenantDigests.class);

    private final KeyedSchedules schedules;

    TenantDigests(KeyedSchedules schedules) {
        this.schedules = schedules;
    }

    @KeyedTask("digest")
    void send(String tenant) {
        log.info(
                "Sent {} the digest that was due at {}",
                tenant,
                CurrentFire.get().due());
    }

    @PutMapping
    void subscribe(
            @PathVariable String tenant, @RequestParam String cron, @RequestParam(defaultValue = "UTC") String zone) {
        schedules.putCron("digest", tenant, cron, zone);
    }

    @DeleteMapping
    void unsubscribe(@PathVariable String tenant) {
        schedules.remove("digest", tenant);
    }

    /** The refusal of a bad tenant, cron or zone names the cause and the fix, so it can go to whoever typed it. */
    @ExceptionHandler
    ProblemDetail refuse(IllegalArgumentException refusal) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, refusal.getMessage());
    }
}
