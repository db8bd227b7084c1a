package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskName;
import dev.punctual.spring.views.App.Stack;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Scheduled;

/** The pages of two replicas that share an H2 database, on the real clock. */
@Tag("browser")
class PageClusterTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    private static final String URL = "jdbc:h2:mem:page-cluster";

    @Test
    void replicasAreLetteredAlikeOnBothPagesAndALostDatabaseIsSaid() throws SQLException {
        try (Connection database = DriverManager.getConnection(URL);
                App east = replica()) {
            runOnce(east, 1);
            try (App west = replica()) {
                browser.open(east);
                List<String> lettered = browser.texts("#replicas span");
                assertThat(lettered).hasSize(1);
                east.close();
                runOnce(west, 2);

                browser.open(west);
                assertThat(browser.texts("#replicas span")).hasSize(2).containsAll(lettered);
                assertThat(browser.texts("#rows .chip")).containsExactly("scheduled · cluster-wide");
                browser.press("Run billing");

                try (Statement statement = database.createStatement()) {
                    statement.execute("SHUTDOWN IMMEDIATELY");
                }

                browser.click("#confirm");
                browser.awaitText("#refusal", refusal -> refusal.containsIgnoringCase("database"));
                browser.awaitText(
                        "#headline-title", headline -> headline.isEqualTo("The cluster's database is out of reach"));

                browser.open(west, "#task=billing");
                assertThat(browser.texts("#task-name, #headline-title"))
                        .containsExactly("billing", "The cluster's database is out of reach");
            }
        }
    }

    private static void runOnce(App app, int runs) {
        app.post("billing", "{'action': 'run'}");
        Browser.eventually(() ->
                assertThat(app.get("scheduling/billing").at("/recentRuns")).hasSize(runs));
    }

    private static App replica() {
        return App.start(
                Stack.MVC,
                List.of(Billing.class),
                App.WRITES_OPEN,
                "spring.application.name=shop",
                "scheduling.cluster.initialize-schema=always",
                "scheduling.defaults.scope=cluster");
    }

    static class Billing {
        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource(URL + ";IFEXISTS=TRUE");
        }

        @TaskName("billing")
        @Scheduled(fixedRateString = "1d", initialDelayString = "1d")
        void bill() {}
    }
}
