package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.test.WithVirtualTime;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@Tag("plain")
@SpringBootTest(properties = {"scheduling.tasks.jobs.poll.enabled=false", "scheduling.clock-check-interval=0"})
@WithVirtualTime(start = "2030-01-01T00:00:00Z")
@ExtendWith(OutputCaptureExtension.class)
class VirtualTimeTest {

    @Test
    void aDecadeHasTwoLeapDays(@Autowired VirtualTime time, CapturedOutput output) {
        time.advanceTo(Instant.parse("2040-01-01T00:00:00Z"));

        assertThat(output.getOut().lines())
                .filteredOn(line -> line.startsWith("ran leap-day"))
                .hasSize(2);
    }
}
