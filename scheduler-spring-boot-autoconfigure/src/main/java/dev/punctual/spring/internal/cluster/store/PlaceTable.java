package dev.punctual.spring.internal.cluster.store;

import dev.punctual.spring.internal.cluster.store.PlaceStore.Place;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/** The places of one cluster's groups, in the database. No write frees one: the end of its holder's claim does. */
public final class PlaceTable implements PlaceStore {

    private final JdbcStore store;
    private final String table;

    public PlaceTable(JdbcStore store) {
        this.store = store;
        this.table = store.tables.places();
    }

    @Override
    public List<Place> read(String group) {
        return store.sql.query(
                "select p.place, p.holder, p.claim, p.since, p.renewed, s.picked from " + table + " p left join "
                        + store.tables.schedules()
                        + " s on s.task_name = ? and s.task_instance = p.holder and s.version = p.claim where p.group_id = ?",
                (result, index) -> new Place(
                        result.getString(1),
                        result.getString(2),
                        result.getLong(3),
                        result.getLong(4),
                        result.getLong(5),
                        result.getBoolean(6)),
                store.cluster,
                store.laneOf(group));
    }

    @Override
    public boolean write(String group, @Nullable Place seen, Place next) {
        Object[] values = {next.holder(), next.claim(), next.since(), next.renewed(), store.laneOf(group), next.name()};
        try {
            return seen == null
                    ? store.sql.update(
                                    "insert into " + table + " (holder, claim, since, renewed, group_id, place) values "
                                            + Sql.placeholders(values.length),
                                    values)
                            > 0
                    : store.sql.update(
                                    "update " + table
                                            + " set holder = ?, claim = ?, since = ?, renewed = ? where group_id = ? and place = ? and holder = ? and claim = ?",
                                    Stream.concat(Stream.of(values), Stream.of(seen.holder(), seen.claim()))
                                            .toArray())
                            > 0;
        } catch (DuplicateKeyException | ConcurrencyFailureException another) {
            return false;
        }
    }

    @Override
    public void remove(String group, String name) {
        store.sql.update("delete from " + table + " where group_id = ? and place = ?", store.laneOf(group), name);
    }
}
