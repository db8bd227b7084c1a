package dev.punctual.spring.released;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * Dumps and loads Punctual's tables in plain SQL. A dump maps each table to its rows. A binary column is the array of its
 * lines, and a time is an object with the one field {@code zoned} or {@code local}.
 */
public final class TableDumps {

    private final JdbcTemplate jdbc;
    private final String dialect;

    public TableDumps(String url) {
        jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
        dialect = url.split(":")[1].replace("mariadb", "mysql");
    }

    /** Returns the file name of this database's script of the given kind, such as {@code schema}. */
    String script(String kind) {
        return kind + "-" + dialect + ".sql";
    }

    public void create(Path scripts, List<String> kinds) {
        ResourceDatabasePopulator populator = new ResourceDatabasePopulator();
        kinds.forEach(kind -> populator.addScript(new FileSystemResource(scripts.resolve(script(kind)))));
        populator.execute(jdbc.getDataSource());
    }

    /** Replaces the rows of each table in the dump. */
    public void load(JsonNode dump) {
        dump.properties().forEach(table -> {
            jdbc.update("delete from " + table.getKey());
            table.getValue().forEach(row -> insert(table.getKey(), row));
        });
    }

    /** Returns a time in the form that a dump has for this database. */
    public JsonNode time(OffsetDateTime time) {
        OffsetDateTime utc = time.withOffsetSameInstant(ZoneOffset.UTC);
        ObjectNode value = JsonNodeFactory.instance.objectNode();
        return dialect.equals("mysql")
                ? value.put("local", utc.toLocalDateTime().toString())
                : value.put("zoned", utc.toString());
    }

    private void insert(String table, JsonNode row) {
        StringJoiner columns = new StringJoiner(", ", " (", ")");
        StringJoiner marks = new StringJoiner(", ", " values (", ")");
        List<Object> values = new ArrayList<>();
        row.properties().forEach(column -> {
            if (!column.getValue().isNull()) {
                columns.add(column.getKey());
                marks.add("?");
                values.add(toSql(column.getValue()));
            }
        });
        jdbc.update("insert into " + table + columns + marks, values.toArray());
    }

    private static Object toSql(JsonNode value) {
        return switch (value.getNodeType()) {
            case BOOLEAN -> value.asBoolean();
            case NUMBER -> value.asLong();
            case ARRAY -> {
                StringJoiner text = new StringJoiner("\n");
                value.forEach(line -> text.add(line.asText()));
                yield text.toString().getBytes(UTF_8);
            }
            case OBJECT ->
                value.has("local")
                        ? LocalDateTime.parse(value.get("local").asText())
                        : OffsetDateTime.parse(value.get("zoned").asText());
            default -> value.asText();
        };
    }

    ObjectNode dump(List<String> tables) {
        ObjectNode dump = JsonNodeFactory.instance.objectNode();
        for (String table : tables) {
            String order = table.endsWith("_format") ? "1" : "1, 2";
            ArrayNode rows = dump.putArray(table);
            rows.addAll(jdbc.query("select * from " + table + " order by " + order, (row, index) -> toJson(row)));
        }
        return dump;
    }

    private ObjectNode toJson(ResultSet result) throws SQLException {
        ObjectNode row = JsonNodeFactory.instance.objectNode();
        for (int index = 1; index <= result.getMetaData().getColumnCount(); index++) {
            String column = result.getMetaData().getColumnLabel(index).toLowerCase(Locale.ROOT);
            String type = result.getMetaData().getColumnTypeName(index).toLowerCase(Locale.ROOT);
            if (result.getObject(index) == null) {
                row.putNull(column);
            } else if (type.matches(".*(blob|binary|bytea).*")) {
                lines(result.getBytes(index)).forEach(row.putArray(column)::add);
            } else if (type.equals("datetime")) {
                row.set(
                        column,
                        time(result.getObject(index, LocalDateTime.class).atOffset(ZoneOffset.UTC)));
            } else if (type.startsWith("timestamp")) {
                row.set(column, time(result.getObject(index, OffsetDateTime.class)));
            } else {
                row.putPOJO(column, result.getObject(index));
            }
        }
        return row;
    }

    private static List<String> lines(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (!Arrays.equals(bytes, text.getBytes(UTF_8))) {
            throw new IllegalStateException("A column holds bytes that are not text, which a dump would lose");
        }
        return List.of(text.split("\n", -1));
    }
}
