package dev.punctual.spring.internal.cluster.claim;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The same tests of keys on each real server. */
@Tag("databases")
class ClusterKeysOnServersTest {

    @Nested
    class OnPostgreSql extends ClusterKeysTest {
        @Override
        String newDatabase() {
            return Server.POSTGRESQL.newSchema();
        }
    }

    @Nested
    class OnMariaDb extends ClusterKeysTest {
        @Override
        String newDatabase() {
            return Server.MARIADB.newSchema();
        }
    }

    @Nested
    class OnMySql extends ClusterKeysTest {
        @Override
        String newDatabase() {
            return Server.MYSQL.newSchema();
        }
    }
}
