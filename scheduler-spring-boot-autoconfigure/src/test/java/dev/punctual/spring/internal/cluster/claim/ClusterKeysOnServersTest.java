package dev.punctual.spring.internal.cluster.claim;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInfo;

/** Keys on each real server: the tests of what differs most between them, or with {@code -Dkeyed.all=true} every test. */
@Tag("databases")
class ClusterKeysOnServersTest {

    @BeforeEach
    void leaveOutTheLongTests(TestInfo test) {
        assumeTrue(Boolean.getBoolean("keyed.all") || test.getDisplayName().matches("(putAndRemove|aRunMayPut).*"));
    }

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
