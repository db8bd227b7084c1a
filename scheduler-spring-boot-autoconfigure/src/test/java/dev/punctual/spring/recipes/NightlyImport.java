package dev.punctual.spring.recipes;

import dev.punctual.CurrentFire;
import java.time.LocalDateTime;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.Job;
import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.JobExecutionException;
import org.springframework.batch.core.JobParameters;
import org.springframework.batch.core.JobParametersBuilder;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.launch.JobLauncher;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class NightlyImport {

    private final JobLauncher launcher;
    private final JobRepository repository;
    private final Job job;

    NightlyImport(JobLauncher launcher, JobRepository repository, Job job) {
        this.launcher = launcher;
        this.repository = repository;
        this.job = job;
    }

    @Scheduled(cron = "0 0 2 * * *")
    void run() throws JobExecutionException {
        JobParameters fire = new JobParametersBuilder()
                .addString("due", CurrentFire.get().due().toString())
                .toJobParameters();
        JobExecution earlier = repository.getLastJobExecution(job.getName(), fire);
        if (earlier != null && earlier.getStatus() == BatchStatus.COMPLETED) {
            CurrentFire.get().note("This fire has been imported already");
            return;
        }
        if (earlier != null && earlier.isRunning()) {
            markFailed(earlier);
        }
        launcher.run(job, fire);
    }

    private void markFailed(JobExecution crashed) {
        for (StepExecution step : crashed.getStepExecutions()) {
            if (step.getStatus().isRunning()) {
                step.setStatus(BatchStatus.FAILED);
                step.setEndTime(LocalDateTime.now());
                repository.update(step);
            }
        }
        crashed.setStatus(BatchStatus.FAILED);
        crashed.setEndTime(LocalDateTime.now());
        repository.update(crashed);
    }
}
