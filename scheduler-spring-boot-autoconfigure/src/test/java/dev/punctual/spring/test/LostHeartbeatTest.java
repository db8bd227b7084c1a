package dev.punctual.spring.test;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** The README's example. */
@SpringJUnitConfig(NightlyJobs.class)
@ImportAutoConfiguration(PunctualAutoConfiguration.class)
@WithVirtualTime(start = "2027-01-01T01:00:00Z")
class LostHeartbeatTest {

    @Test
    void theReportCostsSixtyHeartbeats(@Autowired VirtualTime time, @Autowired TaskControl tasks) {
        time.advance(Duration.ofHours(2));

        assertThat(tasks.status("jobs.heartbeat").fires().missed()).isEqualTo(60);
        assertThat(tasks.status("jobs.heartbeat").blockedBy()).containsExactly("jobs.report");
    }
}
