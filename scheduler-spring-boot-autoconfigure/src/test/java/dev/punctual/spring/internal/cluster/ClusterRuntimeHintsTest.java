package dev.punctual.spring.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.spring.internal.cluster.claim.DbSchedulerVersion;
import dev.punctual.spring.internal.cluster.store.Dialect;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.jdbc.core.JdbcTemplate;

class ClusterRuntimeHintsTest {

    @Test
    void allThatIsReachedByNameIsRegistered() {
        RuntimeHints hints = new RuntimeHints();
        new ClusterRuntimeHints().registerHints(hints, getClass().getClassLoader());

        for (Dialect dialect : Dialect.values()) {
            assertThat(hints).matches(resource().forResource(dialect.script()));
        }
        assertThat(hints)
                .matches(resource().forResource(DbSchedulerVersion.POM))
                .matches(proxies().forInterfaces(Connection.class))
                .matches(reflection().onMethod(Connection.class, "setAutoCommit"))
                .matches(reflection().onType(Scheduler.class))
                .matches(reflection().onType(JdbcTemplate.class))
                .matches(reflection().onType(HikariDataSource.class))
                .matches(reflection().onField(HikariConfig.class, "jdbcUrl"));
    }
}
