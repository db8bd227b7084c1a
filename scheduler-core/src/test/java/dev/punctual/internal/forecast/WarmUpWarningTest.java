package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs under a second, with no expected duration anywhere. */
class WarmUpWarningTest extends OnRig {

    private final ForecastWarning warning = new ForecastWarning(rig.engine, new ForecastCache(rig.engine), Thread::new);

    @BeforeEach
    void addPoller() {
        rig.engine.addListener(warning);
        rig.add(
                "poller",
                Schedule.fixedRate(Duration.ofMillis(200)),
                new Tuning().misfire(Misfire.DROP).grace(0),
                attempt -> {});
    }

    @AfterEach
    void closeWarning() throws InterruptedException {
        warning.close();
    }

    @Test
    void aFrequentTaskIsJudgedFromItsThirdRun() {
        rig.add("frequent", cron(30), attempt -> VirtualTime.sleep(Duration.ofMillis(900)));

        rig.advance(85);
        assertThat(log).noneMatch(line -> line.startsWith("Forecast"));
        rig.advance(30);
        assertThat(log).anyMatch(line -> line.startsWith("Forecast") && line.contains("'frequent' holds its thread"));
    }

    @Test
    void aRareTaskIsJudgedFromItsFirst() {
        rig.add("hourly", cron(3_600, 10), attempt -> VirtualTime.sleep(Duration.ofMillis(900)));

        rig.advance(20);
        assertThat(log).anyMatch(line -> line.startsWith("Forecast") && line.contains("'hourly' holds its thread"));
    }
}
