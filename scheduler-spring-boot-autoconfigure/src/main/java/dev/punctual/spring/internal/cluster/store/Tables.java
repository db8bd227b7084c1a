package dev.punctual.spring.internal.cluster.store;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;

/** The full names of the tables. */
public record Tables(String schedules, String commands, String runLog, String members, String pauses, String places) {

    /** The version of the tables, and of the text in them. */
    public static final int FORMAT = 2;

    public static final String UPGRADE = "Upgrade Punctual to the release that the other replicas use.";

    private static final Pattern PREFIX = Pattern.compile("([A-Za-z_]\\w{0,62}\\.)?([A-Za-z_]\\w{0,39})?");

    /** Each statement of the script can be lost once to a replica that runs it at the same moment. */
    private static final int TRIES = 16;

    /** Creates the tables where that is asked for, and checks that they are there in a format that we can read. */
    public static Tables open(Sql sql, String prefix, boolean creates) {
        if (prefix.isEmpty() || !PREFIX.matcher(prefix).matches()) {
            throw ClusterSetupErrors.because(
                    "scheduling.cluster.table-prefix is '" + prefix + "', which cannot begin a table's name",
                    "Write up to 40 letters, digits and '_', perhaps after a schema, as in jobs.punctual_.");
        }
        String version = sql.inFull(prefix + "version");
        String full = version.substring(0, version.length() - "version".length());
        Tables tables = new Tables(
                full + "schedules",
                full + "commands",
                full + "run_log",
                full + "members",
                full + "pauses",
                full + "places");
        String script = sql.dialect().script();
        for (int tries = 0; ; tries++) {
            try {
                if (tries > 0) {
                    sql.runScript(read(script, full, prefix.substring(prefix.indexOf('.') + 1)));
                }
                tables.verify(sql, version);
                return tables;
            } catch (DataAccessException missing) {
                if (!creates) {
                    throw ClusterSetupErrors.because(
                            "its tables cannot be read",
                            missing,
                            "Set scheduling.cluster.initialize-schema=always, or add " + script
                                    + " from the scheduler-spring-boot-autoconfigure jar to your migrations. If the tables are in another schema, name it in scheduling.cluster.table-prefix.");
                }
                // "If not exists" is no lock: PostgreSQL and H2 fail the slower of two replicas, so it tries again.
                if (tries == TRIES) {
                    throw ClusterSetupErrors.because(
                            "its tables cannot be created",
                            missing,
                            "Let the database user create tables, or have " + script
                                    + " from the scheduler-spring-boot-autoconfigure jar applied by one who may.");
                }
            }
        }
    }

    public static String inFormat(int format) {
        return "in format " + format + ", and this release of Punctual knows format " + FORMAT;
    }

    /** An index is always in its table's schema, and its name has none. */
    private static String read(String script, String full, String bare) {
        try {
            return Pattern.compile("punctual_(ix_)?")
                    .matcher(new ClassPathResource(script, Tables.class.getClassLoader())
                            .getContentAsString(StandardCharsets.UTF_8))
                    .replaceAll(name -> Matcher.quoteReplacement(name.group(1) == null ? full : bare + "ix_"));
        } catch (IOException missing) {
            throw new UncheckedIOException(missing);
        }
    }

    private void verify(Sql sql, String versionTable) {
        // Before the other tables are looked at, since a newer format may have changed them.
        int format = sql.query("select max(version) from " + versionTable, (result, index) -> result.getInt(1))
                .get(0);
        if (format > FORMAT) {
            throw ClusterSetupErrors.because("its tables are " + inFormat(format), UPGRADE);
        }
        for (String table : List.of(schedules, commands, runLog, members, pauses, places)) {
            sql.query("select 1 from " + table + " where 1 = 0", (result, index) -> index);
        }
    }
}
