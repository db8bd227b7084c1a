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

    /** A script has up to seven statements, and each can be lost once to a replica that runs it at the same moment. */
    private static final int TRIES = 8;

    private final Sql sql;
    private final Dialect dialect;

    public Schema(Sql sql) {
        this.sql = sql;
        this.dialect = sql.dialect();
    }

    public void prepare(boolean initialize) {
        prepare("its tables", dialect.schema(), this::verify, initialize);
    }

    /** The tables of keyed schedules have a version of their own, which a replica without such a method never reads. */
    public void prepareKeyed(boolean initialize) {
        String subject = "the tables of its keys";
        Runnable verify = () -> {
            verifyFormat("punctual_keyed_format", subject);
            sql.query("select trouble_rank from " + KeyedTable.KEYED + " where 1 = 0", (result, index) -> index);
        };
        prepare(subject, dialect.script("keyed"), verify, initialize);
    }

    private void prepare(String subject, String script, Runnable verify, boolean initialize) {
        try {
            verify.run();
        } catch (BadSqlGrammarException missing) {
            if (!initialize) {
                throw ClusterSetupErrors.because(
                        subject + " cannot be read",
                        missing,
                        "Set scheduling.cluster.initialize-schema=always, or add " + script
                                + " from the scheduler-spring-boot-autoconfigure jar to your migrations.");
            }
            create(subject, script, verify);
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

    private void verifyFormat(String table, String subject) {
        List<Integer> versions = sql.query("select version from " + table, (result, index) -> result.getInt(1));
        int format = versions.stream().max(Comparator.naturalOrder()).orElse(FORMAT);
        if (format > FORMAT) {
            throw ClusterSetupErrors.because(subject + " are " + inFormat(format), UPGRADE);
        }
    }

    private void verify() {
        // Before the other tables are looked at, since a newer format may have changed them.
        verifyFormat("punctual_format", "its tables");
        sql.query("select revision, declaration from punctual_tasks where 1 = 0", (result, index) -> index);
        sql.query("select declarations from punctual_replicas where 1 = 0", (result, index) -> index);
    }

    public static String inFormat(int format) {
        return "in format " + format + ", and this release of Punctual knows format " + FORMAT;
    }

    /** "If not exists" is no lock: PostgreSQL and H2 fail the slower of two replicas, which then finds the work done. */
    private void create(String subject, String script, Runnable verify) {
        for (int tries = 1; ; tries++) {
            try {
                sql.runScript(script);
                verify.run();
                return;
            } catch (DataAccessException failure) {
                if (tries == TRIES) {
                    throw ClusterSetupErrors.because(
                            subject + " cannot be created",
                            failure,
                            "Let the database user create tables, or have " + script
                                    + " from the scheduler-spring-boot-autoconfigure jar applied by one who may.");
                }
            }
        }
    }
}
