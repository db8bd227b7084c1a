package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.Tables;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** Has replicas prepare an empty database at the same moment. */
final class SchemaRace {

    private static final int REPLICAS = 8;

    private SchemaRace() {}

    static void run(DataSource empty) {
        Phaser together = new Phaser(REPLICAS);
        List<CompletableFuture<Void>> replicas = Stream.generate(() -> new Sql(empty))
                .limit(REPLICAS)
                .map(sql -> CompletableFuture.runAsync(
                        () -> {
                            together.arriveAndAwaitAdvance();
                            Tables.open(sql, "punctual_", true);
                            sql.connections().close();
                        },
                        body -> new Thread(body).start()))
                .toList();
        replicas.forEach(CompletableFuture::join);

        assertThat(new JdbcTemplate(empty).queryForList("select version from punctual_version", Integer.class))
                .containsExactly(2);
    }
}
