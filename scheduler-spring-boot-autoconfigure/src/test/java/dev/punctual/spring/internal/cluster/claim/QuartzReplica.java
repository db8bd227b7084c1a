package dev.punctual.spring.internal.cluster.claim;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import javax.sql.DataSource;
import org.quartz.CronScheduleBuilder;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.ObjectAlreadyExistsException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/** Clustered Quartz on JDBC, as a peer in {@link ClusterBenchmark}. It acquires triggers in batches, its faster way. */
final class QuartzReplica {

    static final String SCHEMA = "org/quartz/impl/jdbcjobstore/tables_postgres.sql";

    private QuartzReplica() {}

    /** Quartz makes one for each run. */
    public static final class ReportRun implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            BenchmarkReplica.ran(context.getScheduledFireTime().toInstant());
        }
    }

    /** Starts with a job for each name, due each second. */
    static void start(DataSource dataSource, List<String> names, int threads) throws SchedulerException {
        DBConnectionManager.getInstance().addConnectionProvider("pool", new Pooled(dataSource));
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "org.quartz.scheduler.instanceId", "AUTO",
                "org.quartz.scheduler.batchTriggerAcquisitionMaxCount", String.valueOf(threads),
                "org.quartz.threadPool.threadCount", String.valueOf(threads),
                "org.quartz.jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX",
                "org.quartz.jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate",
                "org.quartz.jobStore.dataSource", "pool",
                "org.quartz.jobStore.acquireTriggersWithinLock", "true",
                "org.quartz.jobStore.isClustered", "true"));
        Scheduler quartz = new StdSchedulerFactory(settings).getScheduler();
        Map<JobDetail, Set<? extends Trigger>> jobs = new HashMap<>();
        for (String name : names) {
            jobs.put(
                    JobBuilder.newJob(ReportRun.class).withIdentity(name).build(),
                    Set.of(TriggerBuilder.newTrigger()
                            .withIdentity(name)
                            .withSchedule(CronScheduleBuilder.cronSchedule("* * * * * ?"))
                            .build()));
        }
        try {
            quartz.scheduleJobs(jobs, false);
        } catch (ObjectAlreadyExistsException present) {
            // Another replica was first.
        }
        quartz.start();
    }

    private record Pooled(DataSource dataSource) implements ConnectionProvider {
        @Override
        public Connection getConnection() throws SQLException {
            return dataSource.getConnection();
        }

        @Override
        public void initialize() {}

        @Override
        public void shutdown() {}
    }
}
