package dev.punctual.spring.neighbours;

import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskName;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.autoconfigure.RefreshAutoConfiguration;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

class RefreshedDataSourceIT {

    private final String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";

    static class Shop {

        final AtomicInteger runs = new AtomicInteger();

        @Bean
        @RefreshScope
        static DataSource dataSource(Environment settings) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(settings.getProperty("database.url"));
            pool.setUsername("shop");
            pool.setPassword(settings.getProperty("database.password"));
            return pool;
        }

        @TaskName("job")
        @Scheduled(fixedDelay = 20)
        void job() {
            runs.incrementAndGet();
        }
    }

    @Test
    void clusterTasksGoOnAfterTheDataSourceGetsANewPassword() {
        new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(RefreshAutoConfiguration.class, PunctualAutoConfiguration.class))
                .withUserConfiguration(Shop.class)
                .withPropertyValues(
                        "spring.application.name=shop",
                        "scheduling.defaults.scope=cluster",
                        "database.url=" + url,
                        "database.password=old")
                .run(context -> {
                    AtomicInteger runs = context.getBean(Shop.class).runs;
                    await().until(() -> runs.get() > 0);

                    new JdbcTemplate(context.getBean(DataSource.class)).execute("alter user shop set password 'new'");
                    TestPropertyValues.of("database.password=new").applyTo(context.getEnvironment());
                    context.getBean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
                            .refreshAll();
                    new JdbcTemplate(new DriverManagerDataSource(url, "shop", "new"))
                            .queryForList(
                                    "select abort_session(session_id) from information_schema.sessions where session_id <> session_id()");

                    int before = runs.get();
                    await().atMost(Duration.ofSeconds(60)).until(() -> runs.get() > before + 5);
                });
    }
}
