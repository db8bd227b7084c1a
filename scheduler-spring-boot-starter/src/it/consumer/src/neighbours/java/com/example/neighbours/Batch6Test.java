package com.example.neighbours;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskStatus;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.annotation.EnableBatchProcessing;
import org.springframework.batch.core.configuration.annotation.EnableJdbcJobRepository;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.JobExecution;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.job.parameters.JobParametersBuilder;
import org.springframework.batch.core.launch.JobOperator;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ExecutionContext;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.scheduling.annotation.Scheduled;

/** Spring Batch 6, whose repository is by default no proxy and no database. */
@Tag("framework-7")
class Batch6Test {

    private static final Instant DUE = Instant.parse("2024-02-29T00:00:00Z");

    @ParameterizedTest
    @ValueSource(classes = {InMemory.class, InDatabase.class})
    void aJobThatEndsFailedFailsItsRun(Class<?> source) {
        try (ConfigurableApplicationContext context = Applications.start(source)) {
            TaskControl tasks = context.getBean(TaskControl.class);
            context.getBean(Nightly.class).fails.set(true);
            tasks.run("import");
            awaitRuns(tasks, TaskStatus.Outcome.FAILURE);
            assertThat(tasks.status("import").lastError().message())
                    .isEqualTo("Batch job 'import' ended FAILED: java.lang.IllegalStateException: bad line");

            context.getBean(Nightly.class).fails.set(false);
            tasks.run("import");
            awaitRuns(tasks, TaskStatus.Outcome.FAILURE, TaskStatus.Outcome.SUCCESS);
        }
    }

    @Test
    void anExecutionThatACrashHasLeftIsRecovered() {
        try (ConfigurableApplicationContext context = Applications.start(InDatabase.class)) {
            JobRepository repository = context.getBean(JobRepository.class);
            JobParameters fire = parametersOf(DUE);
            JobExecution crashed = repository.createJobExecution(
                    repository.createJobInstance("import", fire), fire, new ExecutionContext());
            crashed.setStatus(BatchStatus.STARTED);
            repository.update(crashed);
            repository.createStepExecution("read", crashed);

            TaskControl tasks = context.getBean(TaskControl.class);
            tasks.replay("import", DUE);

            awaitRuns(tasks, TaskStatus.Outcome.SUCCESS);
            assertThat(repository.getLastJobExecution("import", fire).getStatus())
                    .isEqualTo(BatchStatus.COMPLETED);
        }
    }

    private static void awaitRuns(TaskControl tasks, TaskStatus.Outcome... outcomes) {
        Applications.eventually(() -> assertThat(tasks.status("import").recentRuns())
                .extracting(TaskStatus.Run::outcome)
                .containsExactly(outcomes));
    }

    private static JobParameters parametersOf(Instant due) {
        return new JobParametersBuilder().addString("due", due.toString()).toJobParameters();
    }

    static class Nightly {

        final AtomicBoolean fails = new AtomicBoolean();
        private final JobOperator operator;
        private final JobRepository repository;
        private final Job job;

        Nightly(JobOperator operator, JobRepository repository) {
            this.operator = operator;
            this.repository = repository;
            this.job = new JobBuilder("import", repository)
                    .start(new StepBuilder("read", repository)
                            .tasklet((contribution, chunk) -> {
                                if (fails.get()) {
                                    throw new IllegalStateException("bad line");
                                }
                                return RepeatStatus.FINISHED;
                            })
                            .build())
                    .build();
        }

        @TaskName("import")
        @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
        void run() throws Exception {
            JobParameters fire = parametersOf(CurrentFire.get().due());
            JobExecution earlier = repository.getLastJobExecution(job.getName(), fire);
            if (earlier != null && earlier.isRunning()) {
                operator.recover(earlier);
            }
            operator.start(job, fire);
        }
    }

    @EnableBatchProcessing
    @Import(Nightly.class)
    static class InMemory {}

    @EnableBatchProcessing
    @EnableJdbcJobRepository
    @Import(Nightly.class)
    static class InDatabase {

        @Bean
        DataSource dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .addScript("org/springframework/batch/core/schema-h2.sql")
                    .build();
        }

        @Bean
        JdbcTransactionManager transactionManager(DataSource dataSource) {
            return new JdbcTransactionManager(dataSource);
        }
    }
}
