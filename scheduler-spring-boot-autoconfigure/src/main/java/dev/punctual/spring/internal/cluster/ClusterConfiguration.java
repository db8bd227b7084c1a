package dev.punctual.spring.internal.cluster;

import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.internal.cluster.claim.Cluster;
import dev.punctual.spring.internal.cluster.claim.DatabaseCluster;
import dev.punctual.spring.internal.cluster.claim.DbSchedulerVersion;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.Arrays;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Cluster scope. Until a task asks for it, this is one small bean that touches neither JDBC nor db-scheduler. */
@Configuration(proxyBeanMethods = false)
@ImportRuntimeHints(ClusterRuntimeHints.class)
public class ClusterConfiguration {

    static final String SPRING_JDBC = "org.springframework.jdbc.core.JdbcTemplate";

    private static final String CLUSTER = "punctualCluster";
    private static final int LONGEST_NAME = 200;

    ClusterConfiguration() {}

    @Bean
    LazyCluster punctualClusterScope(ConfigurableListableBeanFactory beans, Environment environment) {
        return new LazyCluster(
                () -> beans.getBean(CLUSTER, Cluster.class),
                () -> beans.getBeanProvider(Timebase.class).getIfAvailable() == null
                        && TaskSettingsSource.anyClusterScope(environment),
                SingletonSupplier.of(() -> beans.getBean(EngineAccess.class).engine()));
    }

    @Bean(CLUSTER)
    @Lazy
    @DependsOnDatabaseInitialization
    Cluster punctualCluster(ConfigurableListableBeanFactory beans, PunctualProperties properties) {
        require(beans, DbSchedulerVersion.SCHEDULER, "db-scheduler", DbSchedulerVersion.ARTIFACT);
        require(beans, SPRING_JDBC, "Spring JDBC", "org.springframework.boot:spring-boot-starter-jdbc");
        DataSource dataSource = dataSource(beans, properties.cluster().dataSource());
        Cluster cluster = DbSchedulerVersion.requireCompatible(
                beans.getBeanClassLoader(),
                () -> DatabaseCluster.open(
                        nameOf(properties.cluster()),
                        properties.cluster(),
                        beans.getBean(EngineAccess.class).engine(),
                        dataSource,
                        beans.getBeanProvider(ClusterTimings.class)
                                .getIfAvailable(() -> ClusterTimings.STANDARD)
                                .keepingRunsFor(properties.runLog().retention())));
        // The cluster is destroyed before its pool, so the ends of the last runs can be stored.
        for (String pool : beans.getBeanNamesForType(DataSource.class, false, false)) {
            beans.registerDependentBean(pool, CLUSTER);
        }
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

    private static DataSource dataSource(ConfigurableListableBeanFactory beans, @Nullable String name) {
        if (name != null) {
            if (!beans.containsBean(name) || !(beans.getBean(name) instanceof DataSource named)) {
                throw ClusterSetupErrors.because(
                        "scheduling.cluster.data-source is '" + name + "', which is not a DataSource bean",
                        "The DataSource beans are " + Arrays.toString(beans.getBeanNamesForType(DataSource.class))
                                + ".");
            }
            return named;
        }
        return beans.getBeanProvider(DataSource.class).getIfUnique(() -> {
            throw beans.getBeanNamesForType(DataSource.class).length == 0
                    ? ClusterSetupErrors.because(
                            "there is no DataSource", "Add a JDBC driver, and set spring.datasource.url.")
                    : ClusterSetupErrors.because(
                            "there are several DataSource beans",
                            "Name the one to use in scheduling.cluster.data-source, or mark it as @Primary.");
        });
    }
}
