package dev.punctual.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.MissReason;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.test.WithVirtualTime;
import java.time.Duration;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.convention.TestBean;

/** Plays the sample with its own YAML, through four reports. */
class HeartbeatTest {

    private static final int REPORTS = 4;
    private static final Duration PLAYED =
            Duration.ofSeconds(15L * REPORTS + 10).plusMillis(900);

    @SpringBootTest(webEnvironment = WebEnvironment.NONE)
    @WithVirtualTime
    abstract static class Sample {

        @TestBean
        Workload workload;

        @Autowired
        VirtualTime time;

        @Autowired
        TaskControl tasks;

        static Workload workload() {
            return new Workload() {
                @Override
                void spend(Duration duration) throws InterruptedException {
                    VirtualTime.sleep(duration);
                }
            };
        }
    }

    abstract static class Cured extends Sample {

        Outcome outcomeOfReports() {
            return Outcome.SUCCESS;
        }

        @Test
        void noTaskMissesAFire() {
            time.advance(PLAYED);

            assertThat(tasks.names())
                    .allSatisfy(name ->
                            assertThat(tasks.status(name).fires().missed()).isZero());
            assertThat(tasks.status("heartbeat.send").fires().started()).isEqualTo(PLAYED.toSeconds());
            TaskStatus report = tasks.status("report.build");
            assertThat(report.fires().started()).isEqualTo(REPORTS);
            assertThat(report.recentRuns()).extracting(TaskStatus.Run::outcome).containsOnly(outcomeOfReports());
        }
    }

    @Nested
    @ExtendWith(OutputCaptureExtension.class)
    class AsShipped extends Sample {

        @Test
        void eachReportCostsSixHeartbeatsAndTheLogNamesIt(CapturedOutput output) {
            time.advance(PLAYED);

            TaskStatus heartbeat = tasks.status("heartbeat.send");
            assertThat(heartbeat.fires().missed()).isEqualTo(6 * REPORTS);
            assertThat(heartbeat.fires().missedByReason()).containsEntry(MissReason.STARVED, 6L * REPORTS);
            assertThat(heartbeat.blockedBy()).contains("report.build");
            assertThat(output.getAll()).containsPattern("WARN .*heartbeat.send.* has waited .*report.build");
        }
    }

    @Nested
    @TestPropertySource(properties = "scheduling.pool.size=2")
    class WithTwoThreads extends Cured {}

    @Nested
    @ActiveProfiles("timeout")
    class WithATimeout extends Cured {

        @Override
        Outcome outcomeOfReports() {
            return Outcome.TIMEOUT;
        }
    }

    @Nested
    @ActiveProfiles("dedicated-thread")
    class WithADedicatedThread extends Cured {}

    @Nested
    @ActiveProfiles("growth")
    class WithAPoolThatGrows extends Cured {}

    @Nested
    @ActiveProfiles("virtual-threads")
    @EnabledForJreRange(min = JRE.JAVA_21)
    class WithVirtualThreads extends Cured {}
}
