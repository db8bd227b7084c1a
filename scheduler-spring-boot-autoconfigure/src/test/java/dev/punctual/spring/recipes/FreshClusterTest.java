package dev.punctual.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import javax.sql.DataSource;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

/** Each repetition would meet the pause of the one before, since all share a database. */
@SpringJUnitConfig(FreshClusterTest.Application.class)
@TestPropertySource(properties = {"scheduling.defaults.scope=cluster", "scheduling.cluster.initialize-schema=always"})
class FreshClusterTest extends FreshCluster {

    @RepeatedTest(2)
    void aTestBeginsWithNoPauseAndNoAction(@Autowired TaskControl tasks) {
        assertThat(tasks.details("billing.run").paused()).isEmpty();
        assertThat(tasks.details("billing.run").actions()).isEmpty();

        tasks.pause("billing.run");

        assertThat(tasks.details("billing.run").paused()).isPresent();
    }

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {

        @Bean
        Billing billing() {
            return new Billing(day -> {});
        }

        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:fresh-cluster;DB_CLOSE_DELAY=-1");
        }
    }
}
