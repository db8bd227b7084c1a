package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.engine.KeyedMethod.Suspects;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the views ask about a method's keys. Only the totals and a search read them all. */
public final class KeyQueries {

    /** The trouble of a row whose text cannot be read. */
    public static final int DAMAGED = -1_000;

    /** Keys that have the same first line of text, and are all overdue or all not. */
    public record Alike(String firstLine, boolean overdue, long count) {}

    private static final int FEW = 3;
    private static final int RECENT = 20;
    private static final int SILENT_AT_ONCE = 200;

    private final Sql sql;
    private final String table;
    private final String cluster;
    private final String method;
    private final String inLane;

    public KeyQueries(JdbcStore store, String method) {
        this.sql = store.sql;
        this.table = store.tables.schedules();
        this.cluster = store.cluster;
        this.method = method;
        this.inLane = "lane = " + store.laneOf(method);
    }

    /** Returns the few that stand for all: the running, most silent, last to succeed, longest due, next and worst. */
    public List<String> notable(long now) {
        String owing = "picked = false and last_success > 0 order by last_success";
        String free = "picked = false and execution_time ";
        String query = Stream.of(
                        "last_heartbeat is not null order by case when last_success > 0 then last_success else last_heartbeat end"
                                + limit(RECENT),
                        owing + limit(1),
                        owing + " desc" + limit(RECENT),
                        free + "<= ? order by execution_time" + limit(FEW),
                        free + "> ? order by execution_time" + limit(FEW),
                        "trouble < 0 order by trouble, task_instance" + limit(FEW))
                .map(rest -> "(select task_instance from " + table + " where " + inLane + " and " + rest + ")")
                .collect(Collectors.joining(" union "));
        return sql.query(query, (result, index) -> result.getString(1), now, now);
    }

    /** The keys that may have a finding, and the counts of two kinds of them. */
    public record Suspected(List<String> instances, long troubled, long silent, boolean areAll) {}

    /**
     * Finds the keys that have had a setback since a time, are damaged, silent, running or overdue. Each kind has its index.
     *
     * @param silentBefore keys that have been silent since before this time are so for too long
     */
    public Suspected suspected(long since, long silentBefore, long now) {
        String troubled = "last_failure >= " + since;
        String silent = "picked = false and last_success > 0 and last_success < " + silentBefore;
        List<String> kinds = List.of(
                troubled + " order by last_failure desc",
                silent + " order by last_success",
                "trouble < 0 and trouble = " + DAMAGED,
                "last_heartbeat is not null order by last_heartbeat",
                "picked = false and execution_time <= " + now + " order by execution_time");
        int[] found = new int[kinds.size()];
        Set<String> instances = new LinkedHashSet<>();
        sql.forEach(
                IntStream.range(0, kinds.size())
                        .mapToObj(kind -> "(select " + kind + " as kind, task_instance from " + table + " where "
                                + inLane + " and " + kinds.get(kind) + limit(Suspects.MOST_READ) + ")")
                        .collect(Collectors.joining(" union all ")),
                result -> {
                    found[result.getInt(1)]++;
                    instances.add(result.getString(2));
                });
        return new Suspected(
                List.copyOf(instances),
                found[0] < Suspects.MOST_READ ? found[0] : countSome(kinds.get(0)),
                found[1] < Suspects.MOST_READ ? found[1] : countSome(kinds.get(1)),
                IntStream.of(found).allMatch(count -> count < Suspects.MOST_READ));
    }

    /** A key with the time since which it has been silent. */
    public record Silent(long since, String instance) {

        public static final Silent BEFORE_ALL = new Silent(0, " ");
    }

    /** Returns some keys that have been silent since before the time: the next after the given one, longest first. */
    public List<Silent> silent(Silent after, long before) {
        return sql.query(
                "select last_success, task_instance from " + table + " where " + inLane
                        + " and last_success > 0 and last_success >= " + after.since() + " and last_success < " + before
                        + " and (last_success > " + after.since() + " or task_instance > ?)"
                        + " order by last_success, task_instance" + limit(SILENT_AT_ONCE),
                (result, index) -> new Silent(result.getLong(1), result.getString(2)),
                after.instance());
    }

    /** Returns the keys that are claimed or come due first. */
    public List<String> firstDue(int most) {
        String from = "(select task_instance from " + table + " where " + inLane;
        return sql.query(
                from + " and last_heartbeat is not null" + limit(most) + ") union all " + from
                        + " and picked = false and execution_time < " + Nanos.NEVER + " order by execution_time"
                        + limit(most) + ")",
                (result, index) -> result.getString(1));
    }

    /** Returns the keys that are set aside, by name. */
    public List<String> damaged(int most) {
        return sql.query(
                "select task_instance from " + table + " where " + inLane + " and trouble < 0 and trouble = " + DAMAGED
                        + " order by task_instance" + limit(most),
                (result, index) -> result.getString(1));
    }

    public long countDamaged() {
        return sql.query(
                        "select count(*) from " + table + " where " + inLane + " and trouble < 0 and trouble = "
                                + DAMAGED,
                        (result, index) -> result.getLong(1))
                .get(0);
    }

    /** Reads the first line of every row. The database groups them, since most keys have the counts of many others. */
    public void totals(long now, Consumer<Alike> each) {
        sql.forEach(
                "select first_line, overdue, count(*) from (select substring(task_data, 1, position(';' in task_data)) as first_line,"
                        + " case when execution_time <= " + now + " then 1 else 0 end as overdue" + allKeys()
                        + ") k group by first_line, overdue",
                result -> each.accept(new Alike(
                        Objects.requireNonNullElse(result.getString(1), ""), result.getInt(2) > 0, result.getLong(3))),
                arguments("", ""));
    }

    /** Counts the instances whose names hold the text, and come after the given one if that is not empty. */
    public long count(String search, String after) {
        return count(search, after, "");
    }

    /**
     * Returns a page of instances. The worst come first in groups that an index finds, so that no query sorts all keys.
     *
     * @param silentBefore keys that have been silent since before this time are the worst
     */
    public List<String> page(String search, boolean worstFirst, long silentBefore, long offset, int limit) {
        String silent = "last_success > 0 and last_success < " + silentBefore;
        String notSilent = " and not (" + silent + ")";
        String inUse = "(execution_time < " + Nanos.NEVER + " or last_success > 0)";
        Map<String, String> orderByGroup = new LinkedHashMap<>();
        if (worstFirst) {
            orderByGroup.put(" and " + inLane + " and " + silent, "last_success, task_instance");
            orderByGroup.put(" and " + inLane + " and trouble < 0" + notSilent, "trouble, task_instance");
            orderByGroup.put(" and trouble >= 0 and " + inUse + notSilent, "task_instance");
            orderByGroup.put(" and trouble >= 0 and not " + inUse, "task_instance");
        } else {
            orderByGroup.put("", "task_instance");
        }
        List<String> page = new ArrayList<>();
        long skip = offset;
        for (Map.Entry<String, String> group : orderByGroup.entrySet()) {
            if (page.size() < limit) {
                List<String> found = sql.query(
                        "select task_instance" + allKeys() + finding(search) + group.getKey() + " order by "
                                + group.getValue() + sql.dialect().range(skip, limit - page.size()),
                        (result, index) -> result.getString(1),
                        arguments(search, ""));
                skip = found.isEmpty() && skip > 0 && worstFirst
                        ? Math.max(0, skip - count(search, "", group.getKey()))
                        : 0;
                page.addAll(found);
            }
        }
        return page;
    }

    private long countSome(String condition) {
        return sql.query(
                        "select count(*) from (select 1 as one from " + table + " where " + inLane + " and " + condition
                                + limit(Suspects.MOST_COUNTED) + ") k",
                        (result, index) -> result.getLong(1))
                .get(0);
    }

    private long count(String search, String after, String condition) {
        return sql.query(
                        "select count(*)" + allKeys() + finding(search) + condition,
                        (result, index) -> result.getLong(1),
                        arguments(search, after))
                .get(0);
    }

    /** The character after {@code /} is {@code 0}. */
    private String allKeys() {
        return " from " + table + " where task_name = ? and task_instance > ? and task_instance < ?";
    }

    /**
     * In a key's name the separator is a dot, which matters only to a search that has one. Lowering a name costs half as
     * much as reaching it, so the part of the text that has no case is looked for first.
     */
    private static String finding(String search) {
        String name = search.contains(".") ? "replace(task_instance, '/', '.')" : "task_instance";
        return (caselessPart(search).isEmpty() ? "" : " and position(? in task_instance) > 0")
                + (search.isEmpty() ? "" : " and position(? in lower(" + name + ")) > 0");
    }

    private static String caselessPart(String search) {
        return Stream.of(search.split("[^0-9_-]+"))
                .max(Comparator.comparingInt(String::length))
                .orElse("");
    }

    private Object[] arguments(String search, String after) {
        return Stream.of(cluster, after.isEmpty() ? method + "/" : after, method + "0", caselessPart(search), search)
                .filter(argument -> !argument.isEmpty())
                .toArray();
    }

    private String limit(int rows) {
        return sql.dialect().limit(rows);
    }
}
