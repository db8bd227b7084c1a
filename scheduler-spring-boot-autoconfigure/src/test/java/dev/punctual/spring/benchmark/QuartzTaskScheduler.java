package dev.punctual.spring.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.quartz.CronScheduleBuilder;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDataMap;
import org.quartz.JobExecutionContext;
import org.quartz.ScheduleBuilder;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;

/** Quartz in memory with one worker, behind as much of Spring's interface as the benchmarks call. A task is one job. */
final class QuartzTaskScheduler implements TaskScheduler, AutoCloseable {

    private static final String WORK = "work";

    private final Scheduler quartz;
    private final AtomicLong names = new AtomicLong();

    QuartzTaskScheduler() throws SchedulerException {
        Properties settings = new Properties();
        settings.setProperty("org.quartz.threadPool.threadCount", "1");
        quartz = new StdSchedulerFactory(settings).getScheduler();
        quartz.start();
    }

    /** Quartz makes one for each run. */
    public static final class RunWork implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            ((Runnable) context.getJobDetail().getJobDataMap().get(WORK)).run();
        }
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        String anyWeekday = ((CronTrigger) trigger).getExpression().replaceFirst("\\*$", "?");
        return add(task, Instant.now(), CronScheduleBuilder.cronSchedule(anyWeekday));
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant start) {
        return add(task, start, SimpleScheduleBuilder.simpleSchedule());
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
        return add(
                task,
                start,
                SimpleScheduleBuilder.simpleSchedule()
                        .withIntervalInMilliseconds(period.toMillis())
                        .repeatForever());
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return scheduleAtFixedRate(task, Instant.now(), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
        throw new UnsupportedOperationException("Quartz has no fixed delay");
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return scheduleWithFixedDelay(task, Instant.now(), delay);
    }

    @Override
    public void close() throws SchedulerException {
        quartz.shutdown();
    }

    private ScheduledFuture<?> add(Runnable task, Instant start, ScheduleBuilder<?> schedule) {
        TriggerKey key = new TriggerKey(Long.toString(names.incrementAndGet()));
        try {
            quartz.scheduleJob(
                    JobBuilder.newJob(RunWork.class)
                            .withIdentity(key.getName())
                            .setJobData(new JobDataMap(Map.of(WORK, task)))
                            .build(),
                    TriggerBuilder.newTrigger()
                            .withIdentity(key)
                            .startAt(Date.from(start))
                            .withSchedule(schedule)
                            .build());
        } catch (SchedulerException failure) {
            throw new IllegalStateException(failure);
        }
        return new Cancellable(key);
    }

    /** Only cancels. */
    private final class Cancellable extends FutureTask<Void> implements ScheduledFuture<Void> {

        private final TriggerKey key;

        Cancellable(TriggerKey key) {
            super(() -> null);
            this.key = key;
        }

        @Override
        public boolean cancel(boolean interrupt) {
            try {
                return quartz.unscheduleJob(key);
            } catch (SchedulerException failure) {
                throw new IllegalStateException(failure);
            }
        }

        @Override
        public long getDelay(TimeUnit unit) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int compareTo(Delayed other) {
            throw new UnsupportedOperationException();
        }
    }
}
