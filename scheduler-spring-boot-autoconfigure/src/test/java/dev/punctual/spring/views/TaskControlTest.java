package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static dev.punctual.spring.views.Shop.at;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.MissReason;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.TaskStatus.Run;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.TaskScheduler;

class TaskControlTest {

    @Test
    void statusTellsWhatWasLostAndToWhom() {
        inTheShop((tasks, time) -> {
            time.advanceTo(Shop.AFTER_THE_REPORT);

            TaskStatus heartbeat = tasks.status(HEARTBEAT);
            assertThat(tasks.names()).containsExactly(HEARTBEAT, EXPORT, REPORT);
            assertThat(heartbeat.fires().due()).isEqualTo(88);
            assertThat(heartbeat.fires().started()).isEqualTo(28);
            assertThat(heartbeat.fires().missedByReason()).hasSize(4).containsEntry(MissReason.STARVED, 60L);
            assertThat(heartbeat.blockedBy()).containsExactly(REPORT);
            assertThat(heartbeat.recentRuns())
                    .hasSize(20)
                    .contains(new Run(at("02:00:00"), at("02:05:00"), ofSeconds(1), Outcome.SUCCESS, null));
            assertThat(tasks.status(EXPORT).lastError())
                    .isEqualTo(new TaskStatus.Failure(at("01:59:02"), "java.lang.IllegalStateException", Shop.MARKUP));
        });
    }

    @Test
    void aPauseSkipsFiresAndResumingBringsNoBurst() {
        inTheShop((tasks, time) -> {
            tasks.rescheduleAtFixedRate(HEARTBEAT, ofSeconds(5));
            tasks.pause(HEARTBEAT);
            time.advance(ofSeconds(52));
            assertThat(tasks.status(HEARTBEAT).state()).isEqualTo(State.PAUSED);

            tasks.resume(HEARTBEAT);
            time.advance(ofSeconds(5));

            TaskStatus.Fires fires = tasks.status(HEARTBEAT).fires();
            assertThat(List.of(fires.due(), fires.skipped(), fires.started())).containsExactly(11L, 10L, 1L);
        });
    }

    @Test
    void aManualRunWorksWhilePausedAndMovesNoFire() {
        inTheShop((tasks, time) -> {
            tasks.pause(EXPORT);
            TaskStatus before = tasks.status(EXPORT);

            tasks.run(EXPORT);
            time.advance(ofSeconds(1));

            TaskStatus after = tasks.status(EXPORT);
            assertThat(after.recentRuns()).extracting(Run::outcome).containsExactly(Outcome.FAILURE);
            assertThat(after.fires()).isEqualTo(before.fires());
            assertThat(after.nextFires()).isEqualTo(before.nextFires());
        });
    }

    @Test
    void aManualRunWaitsForTheRunInProgressEvenWithThreadsToSpare() {
        inTheShop(
                (tasks, time) -> {
                    time.advanceTo(Shop.DURING_THE_REPORT);
                    tasks.run(REPORT);
                    time.advance(ofMinutes(20));

                    assertThat(tasks.status(REPORT).recentRuns())
                            .extracting(Run::start)
                            .containsExactly(at("02:00:00"), at("02:05:00"));
                },
                "scheduling.pool.size=3");
    }

    @Test
    void reschedulingAndResettingTakeEffectAtOnceAndStartNothing() {
        inTheShop((tasks, time) -> {
            tasks.rescheduleWithCron(REPORT, "0 0 12 * * *", ZoneId.of("Asia/Tokyo"));
            assertThat(tasks.status(REPORT).nextFires()).hasSize(10).startsWith(at("03:00:00"));

            tasks.rescheduleAtFixedRate(REPORT, ofMinutes(1));
            assertThat(tasks.status(REPORT).nextFires()).hasSize(10).startsWith(at("01:59:00.5"), at("02:00:00.5"));

            tasks.rescheduleWithFixedDelay(REPORT, ofMinutes(3));
            assertThat(tasks.status(REPORT).nextFires()).containsExactly(at("02:01:00.5"));

            tasks.reset(REPORT);
            time.advance(ofSeconds(30));
            TaskStatus report = tasks.status(REPORT);
            assertThat(report.nextFires()).startsWith(at("02:00:00"));
            assertThat(report.state()).isEqualTo(State.SCHEDULED);
            assertThat(report.fires().due()).isZero();
        });
    }

    @Test
    void aRefusedCallNamesItsCauseAndChangesNothing() {
        inTheShop((tasks, time) -> {
            TaskStatus before = tasks.status(REPORT);

            assertThatExceptionOfType(NoSuchElementException.class)
                    .isThrownBy(() -> tasks.pause("report.bild"))
                    .withMessageContaining("report.bild");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> tasks.rescheduleWithCron(REPORT, "0 0 0 30 2 *", ZoneOffset.UTC))
                    .withMessageContaining("never fires");
            assertThatIllegalArgumentException().isThrownBy(() -> tasks.rescheduleAtFixedRate(REPORT, Duration.ZERO));

            assertThat(tasks.status(REPORT)).isEqualTo(before);
        });
    }

    @Test
    void workWithNoNameCanBeReadButNotSteered() {
        App.runner().run(context -> {
            context.getBean(TaskScheduler.class).schedule(() -> {}, Shop.DURING_THE_REPORT);
            TaskControl tasks = context.getBean(TaskControl.class);

            assertThat(tasks.names()).containsExactly("anonymous");
            assertThatIllegalStateException().isThrownBy(() -> tasks.pause("anonymous"));
        });
    }

    @Test
    void aWriteIsLoggedOnlyIfItIsTaken() {
        inTheShop((tasks, time) -> assertThat(Logged.infoDuring(() -> {
                    tasks.pause(REPORT);
                    assertThatIllegalArgumentException()
                            .isThrownBy(() -> tasks.rescheduleWithCron(REPORT, "daily", ZoneOffset.UTC));
                }))
                .containsExactly("Task 'report.build' was paused, as asked from code"));
    }

    @Test
    void everyConstantOfTheEngineHasItsPublicTwin() {
        assertThat(Arrays.toString(State.values())).isEqualTo(Arrays.toString(TaskSnapshot.State.values()));
        assertThat(Arrays.toString(Outcome.values())).isEqualTo(Arrays.toString(TaskSnapshot.Outcome.values()));
        assertThat(Arrays.toString(MissReason.values()))
                .isEqualTo(Arrays.toString(dev.punctual.internal.rules.MissReason.values()));
    }

    private static void inTheShop(BiConsumer<TaskControl, VirtualTime> test, String... properties) {
        App.runner()
                .withBean(Shop.class)
                .withPropertyValues(properties)
                .run(context -> test.accept(context.getBean(TaskControl.class), context.getBean(VirtualTime.class)));
    }
}
