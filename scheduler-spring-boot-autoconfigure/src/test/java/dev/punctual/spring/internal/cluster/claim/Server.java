package dev.punctual.spring.internal.cluster.claim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A database server that {@code .ci/databases run} has started. */
public enum Server {
    POSTGRESQL,
    MARIADB,
    MYSQL;

    String url() {
        String folder = Objects.requireNonNull(
                System.getenv("PUNCTUAL_DATABASES"), "No servers: put '.ci/databases run' before the command");
        try {
            return Files.readString(Path.of(folder, id() + ".url")).strip();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    DataSource dataSource() {
        return new DriverManagerDataSource(url());
    }

    JdbcTemplate jdbc() {
        return new JdbcTemplate(dataSource());
    }

    /** Makes an empty schema for one test, and returns its URL. */
    public String newSchema() {
        String name = "test_" + UUID.randomUUID().toString().substring(0, 8);
        jdbc().execute("create schema " + name);
        return this == POSTGRESQL
                ? url() + "&currentSchema=" + name + "&ApplicationName=" + name
                : url().replace("/test?", "/" + name + "?");
    }

    void dropTables() {
        jdbc().execute(
                        "drop table if exists punctual_schedules, punctual_commands, punctual_run_log, punctual_members, punctual_pauses, punctual_places, punctual_version");
    }

    void stop() {
        Jvm.command("../.ci/databases", "stop", id());
    }

    void start() {
        Jvm.command("../.ci/databases", "start", id());
    }

    private String id() {
        return name().toLowerCase(Locale.ROOT);
    }
}
