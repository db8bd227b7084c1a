package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.log.Log;
import java.util.Comparator;
import java.util.List;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;

/** Creates the tables where that is asked for, and checks that they are there in a format that we can read. */
public final class Schema {

    /** The version of the tables and of the text in {@code task_data}. */
    public static final int FORMAT = 1;

    public static final String UPGRADE = "Upgrade Punctual to the release that the other replicas use.";

    /** The schema has five statements, and each can be lost once to a replica that runs it at the same moment. */
    private static final int TRIES = 6;

    private final Sql sql;
    private final Dialect dialect;

    public Schema(Sql sql) {
        this.sql = sql;
        this.dialect = sql.dialect();
    }

    public void prepare(boolean initialize) {
        try {
            verify();
        } catch (BadSqlGrammarException missing) {
            if (!initialize) {
                throw ClusterSetupErrors.because(
                        "its tables cannot be read",
                        missing,
                        "Set scheduling.cluster.initialize-schema=always, or add " + dialect.schema()
                                + " from the scheduler-spring-boot-autoconfigure jar to your migrations.");
            }
            create();
        }
    }

    /** Says whether the history's table is there, which it makes if it may. Tasks run without it. */
    public boolean prepareHistory(boolean initialize) {
        for (int tries = 1; ; tries++) {
            try {
                if (tries > 1) {
                    sql.runScript(dialect.script("history"));
                }
                sql.query("select task_revision from punctual_history where 1 = 0", (result, index) -> index);
                return true;
            } catch (DataAccessException missing) {
                if (!initialize || tries == TRIES) {
                    Log.warn(
                            "The table punctual_history cannot be read, so each replica keeps only its own part of a cluster task's history, in memory. Add "
                                    + dialect.script("history")
                                    + " from the scheduler-spring-boot-autoconfigure jar to your migrations.");
                    return false;
                }
            }
        }
    }

    private void verify() {
        List<Integer> versions = sql.query("select version from punctual_format", (result, index) -> result.getInt(1));
        // Before the other tables are looked at, since a newer format may have changed them.
        int format = versions.stream().max(Comparator.naturalOrder()).orElse(FORMAT);
        if (format > FORMAT) {
            throw ClusterSetupErrors.because("its tables are " + inFormat(format), UPGRADE);
        }
        sql.query("select revision, declaration from punctual_tasks where 1 = 0", (result, index) -> index);
        sql.query("select declarations from punctual_replicas where 1 = 0", (result, index) -> index);
    }

    public static String inFormat(int format) {
        return "in format " + format + ", and this release of Punctual knows format " + FORMAT;
    }

    /** "If not exists" is no lock: PostgreSQL and H2 fail the slower of two replicas, which then finds the work done. */
    private void create() {
        for (int tries = 1; ; tries++) {
            try {
                sql.runScript(dialect.schema());
                verify();
                return;
            } catch (DataAccessException failure) {
                if (tries == TRIES) {
                    throw ClusterSetupErrors.because(
                            "its tables cannot be created",
                            failure,
                            "Let the database user create tables, or have " + dialect.schema()
                                    + " from the scheduler-spring-boot-autoconfigure jar applied by one who may.");
                }
            }
        }
    }
}
