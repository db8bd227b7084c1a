package dev.punctual.spring.internal.cluster;

import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.cluster.claim.Cluster;
import dev.punctual.spring.internal.cluster.claim.DatabaseCluster;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.registration.EngineAccess;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** Cluster scope. Until a task asks for it, this is one small bean that touches neither JDBC nor db-scheduler. */
@Configuration(proxyBeanMethods = false)
public class ClusterConfiguration {

    private static final String CLUSTER = "punctualCluster";
    private static final int LONGEST_NAME = 200;

    ClusterConfiguration() {}

    @Bean
    LazyCluster punctualClusterScope(ConfigurableListableBeanFactory beans) {
        return new LazyCluster(() -> beans.getBean(CLUSTER, Cluster.class));
    }

    @Bean(CLUSTER)
    @Lazy
    @DependsOnDatabaseInitialization
    Cluster punctualCluster(ConfigurableListableBeanFactory beans, PunctualProperties properties) {
        require(
                beans,
                "com.github.kagkarlsson.scheduler.Scheduler",
                "db-scheduler",
                "com.github.kagkarlsson:db-scheduler:16.12.0");
        require(
                beans,
                "org.springframework.jdbc.core.JdbcTemplate",
                "Spring JDBC",
                "org.springframework.boot:spring-boot-starter-jdbc");
        Cluster cluster = DatabaseCluster.open(
                nameOf(properties.cluster()),
                properties.cluster().initializeSchema(),
                beans.getBean(EngineAccess.class).engine(),
                dataSource(beans),
                beans.getBeanProvider(ClusterTimings.class).getIfAvailable(() -> ClusterTimings.STANDARD));
        // The scheduler is destroyed first, so claims are renewed for as long as it waits for its runs.
        for (String scheduler : beans.getBeanNamesForType(PunctualTaskScheduler.class, false, false)) {
            beans.registerDependentBean(CLUSTER, scheduler);
        }
        return cluster;
    }

    private static void require(ConfigurableListableBeanFactory beans, String type, String library, String artifact) {
        if (!ClassUtils.isPresent(type, beans.getBeanClassLoader())) {
            throw ClusterSetupErrors.because(
                    library + " is not on the class path", "Add the dependency " + artifact + ".");
        }
    }

    private static String nameOf(PunctualProperties.Cluster settings) {
        String name = settings.name();
        if (name == null || name.length() > LONGEST_NAME) {
            throw ClusterSetupErrors.because(
                    name == null ? "the cluster has no name" : "the cluster's name is too long",
                    "Set spring.application.name or scheduling.cluster.name to up to " + LONGEST_NAME
                            + " characters, the same on all replicas.");
        }
        return name;
    }

    private static DataSource dataSource(ConfigurableListableBeanFactory beans) {
        return beans.getBeanProvider(DataSource.class).getIfUnique(() -> {
            throw beans.getBeanNamesForType(DataSource.class).length == 0
                    ? ClusterSetupErrors.because(
                            "there is no DataSource", "Add a JDBC driver, and set spring.datasource.url.")
                    : ClusterSetupErrors.because(
                            "there are several DataSource beans", "Mark the one to use as @Primary.");
        });
    }
}
