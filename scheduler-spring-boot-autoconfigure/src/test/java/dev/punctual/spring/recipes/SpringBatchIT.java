package dev.punctual.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.TestFire;
import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.TaskStatus.Outcome;
import dev.punctual.spring.internal.config.VirtualApplication;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.Job;
import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.JobParameters;
import org.springframework.batch.core.JobParametersBuilder;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.launch.JobLauncher;
import org.springframework.batch.core.launch.support.TaskExecutorJobLauncher;
import org.springframework.batch.core.repository.JobExecutionAlreadyRunningException;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.ResourcelessJobRepository;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.repeat.RepeatStatus;
import org.springframework.batch.support.transaction.ResourcelessTransactionManager;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.batch.BatchAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Spring Batch 5, as Boot sets it up. The consumer application has Batch 6. */
class SpringBatchIT {

    private static final Instant DUE = Instant.parse("2027-03-01T02:00:00Z");
    private static final String TASK = "nightlyImport.run";

    private final VirtualTime time = VirtualTime.startingAt(DUE.minusSeconds(60), ZoneOffset.UTC);
    private final AtomicBoolean fails = new AtomicBoolean();
    private final AtomicBoolean stops = new AtomicBoolean();
    private final AtomicInteger imports = new AtomicInteger();
    private ResourcelessTransactionManager transactions = new ResourcelessTransactionManager();

    @Test
    void aJobThatEndsFailedFailsItsRunAndTheNextNightRecovers() {
        fails.set(true);
        application().run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            time.advance(Duration.ofHours(1));
            fails.set(false);
            time.advance(Duration.ofDays(1));

            assertThat(tasks.status(TASK).recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.FAILURE, Outcome.SUCCESS);
            TaskDetails.Fault error = tasks.details(TASK).lastError().orElseThrow();
            assertThat(error.message())
                    .isEqualTo("Batch job 'import' ended FAILED: java.lang.IllegalStateException: bad line");
            assertThat(error.causes()).containsExactly("java.lang.IllegalStateException: bad line");
        });
    }

    @Test
    void theRecipeRunsAFireThatHasCrashedAndNotOneThatHasCompleted() {
        application().run(context -> {
            JobRepository repository = context.getBean(JobRepository.class);
            JobParameters fire =
                    new JobParametersBuilder().addString("due", DUE.toString()).toJobParameters();
            JobExecution crashed = repository.createJobExecution("import", fire);
            crashed.setStatus(BatchStatus.STARTED);
            repository.update(crashed);
            repository.add(crashed.createStepExecution("read"));
            assertThatThrownBy(() -> context.getBean(JobLauncher.class).run(context.getBean(Job.class), fire))
                    .isInstanceOf(JobExecutionAlreadyRunningException.class);

            TaskControl tasks = context.getBean(TaskControl.class);
            time.advance(Duration.ofHours(1));
            tasks.replay(TASK, DUE);
            time.advance(Duration.ofHours(1));

            assertThat(tasks.status(TASK).recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.SUCCESS, Outcome.SUCCESS);
            assertThat(imports).hasValue(1);
        });
    }

    @Test
    void aJobThatIsNoBeanCountsOnAnyRepositoryAndOnAnotherThreadThatIsWaitedFor() {
        VirtualApplication.on(time, "other: 1")
                .withBean(ResourcelessJobRepository.class)
                .run(context -> {
                    JobRepository repository = context.getBean(ResourcelessJobRepository.class);
                    TaskExecutorJobLauncher launcher = new TaskExecutorJobLauncher();
                    launcher.setJobRepository(repository);
                    launcher.setTaskExecutor(
                            work -> CompletableFuture.runAsync(work).join());
                    TestFire fire = TestFire.dueAt(DUE);

                    fails.set(true);
                    fire.run(() -> launcher.run(job(repository), new JobParameters()));

                    assertThat(fire.failure()).get().asString().startsWith("Batch job 'import' ended FAILED");
                });
    }

    @Test
    void aJobWhoseCommitFailsEndsUnknownAndFailsItsRun() {
        transactions = new ResourcelessTransactionManager() {
            private static final long serialVersionUID = 1L;

            @Override
            protected void doCommit(DefaultTransactionStatus status) {
                throw new TransactionSystemException("connection lost");
            }
        };
        application().run(context -> {
            time.advance(Duration.ofHours(1));

            TaskControl tasks = context.getBean(TaskControl.class);
            assertThat(tasks.status(TASK).recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.FAILURE);
            assertThat(tasks.details(TASK).lastError().orElseThrow().message())
                    .startsWith("Batch job 'import' ended UNKNOWN");
        });
    }

    @Test
    void aJobThatOutlastsItsRunIsNoSuccess() {
        VirtualApplication.on(time, "other: 1")
                .withBean(ResourcelessJobRepository.class)
                .run(context -> {
                    JobRepository repository = context.getBean(ResourcelessJobRepository.class);
                    TaskExecutorJobLauncher launcher = new TaskExecutorJobLauncher();
                    launcher.setJobRepository(repository);
                    launcher.setTaskExecutor(queued -> {});
                    Runnable launch = () -> assertThatNoException()
                            .isThrownBy(() -> launcher.run(job(repository), new JobParameters()));

                    context.getBean(PunctualTaskScheduler.class).named("launch").schedule(launch, DUE);
                    time.advance(Duration.ofHours(1));

                    assertThat(context.getBean(TaskControl.class)
                                    .status("launch")
                                    .recentRuns())
                            .extracting(TaskStatus.Run::outcome)
                            .containsExactly(Outcome.UNKNOWN);
                });
    }

    @Test
    void aJobThatIsStoppedIsNoSuccess() {
        stops.set(true);
        application().run(context -> {
            time.advance(Duration.ofHours(1));

            assertThat(context.getBean(TaskControl.class).status(TASK).recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(Outcome.UNKNOWN);
        });
    }

    private ApplicationContextRunner application() {
        return VirtualApplication.on(time, "spring.batch.job.enabled: false")
                .withConfiguration(AutoConfigurations.of(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        TransactionAutoConfiguration.class,
                        BatchAutoConfiguration.class))
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(Job.class, () -> job(context.getBean(JobRepository.class))))
                .withBean("nightlyImport", NightlyImport.class);
    }

    private Job job(JobRepository repository) {
        return new JobBuilder("import", repository)
                .start(new StepBuilder("read", repository)
                        .tasklet(
                                (contribution, chunk) -> {
                                    if (fails.get()) {
                                        throw new IllegalStateException("bad line");
                                    }
                                    if (stops.get()) {
                                        contribution.getStepExecution().setTerminateOnly();
                                    }
                                    imports.incrementAndGet();
                                    return RepeatStatus.FINISHED;
                                },
                                transactions)
                        .build())
                .build();
    }
}
