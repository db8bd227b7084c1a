package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.time.Nanos;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which replicas are alive, and what each declares and runs. It settles whose declaration stands in a rolling deploy, and has no
 * say in who runs a fire. One thread at a time may write.
 */
public final class ReplicaTable {

    /**
     * What a replica says of itself.
     *
     * @param declarations their digests
     * @param runs the tasks and keyed methods that are on there
     * @param isDraining whether it starts none of them just now
     * @param since from when it has been able to run them all
     */
    public record Announcement(Set<Long> declarations, Set<String> runs, boolean isDraining, long since) {}

    private static final String OWN_ROW = " where cluster_name = ? and replica = ?";

    private final Sql sql;
    private final String table;
    private final String cluster;
    private final Supplier<String> replica;
    private final ClusterTimings timings;

    private @Nullable Announcement announced;

    public ReplicaTable(JdbcStore store, Supplier<String> replica, ClusterTimings timings) {
        this.sql = store.sql;
        this.table = store.tables.members();
        this.cluster = store.cluster;
        this.replica = replica;
        this.timings = timings;
    }

    /** Says that this replica is alive. */
    public void announce(Announcement self, long now) {
        String renewal = "update " + table + " set last_seen = ?" + OWN_ROW;
        if (self.equals(announced) && sql.update(renewal, now, cluster, replica.get()) > 0) {
            return;
        }
        Object[] row = {
            now,
            Math.min(now, self.since()),
            self.isDraining(),
            listOf(self.declarations()),
            listOf(self.runs()),
            cluster,
            replica.get()
        };
        if (sql.update(
                        "update " + table + " set last_seen = ?, since = ?, draining = ?, declarations = ?, runs = ?"
                                + OWN_ROW,
                        row)
                == 0) {
            sql.update(
                    "insert into " + table
                            + " (last_seen, since, draining, declarations, runs, cluster_name, replica) values "
                            + Sql.placeholders(row.length),
                    row);
            deleteDeadReplicas(now);
        }
        announced = self;
    }

    /** Returns the live replicas, by name. */
    public List<Fleet.ReplicaStatus> live(long now) {
        return sql.query(
                "select replica, last_seen, draining, runs, since from " + table
                        + " where cluster_name = ? and last_seen > ? order by replica",
                (result, index) -> new Fleet.ReplicaStatus(
                        result.getString(1),
                        result.getString(1).equals(replica.get()),
                        Nanos.toInstant(result.getLong(2)),
                        result.getBoolean(3),
                        Stream.of(result.getString(4).split(" "))
                                .filter(name -> !name.isEmpty())
                                .sorted()
                                .toList(),
                        Nanos.toInstant(result.getLong(5))),
                cluster,
                now - timings.heartbeatLimit());
    }

    /** Returns the digests of all that live replicas declare. */
    public Set<Long> declaredByLiveReplicas(long now) {
        return sql
                .query(
                        "select distinct declarations from " + table + " where cluster_name = ? and last_seen > ?",
                        (result, index) -> result.getString(1),
                        cluster,
                        now - timings.heartbeatLimit())
                .stream()
                .flatMap(list -> Arrays.stream(list.split(" ")))
                .filter(digest -> !digest.isEmpty())
                .map(Long::valueOf)
                .collect(Collectors.toSet());
    }

    public void leave() {
        sql.update("delete from " + table + OWN_ROW, cluster, replica.get());
    }

    /** A killed replica leaves its row behind. One that was only frozen adds it again. */
    private void deleteDeadReplicas(long now) {
        sql.update(
                "delete from " + table + " where cluster_name = ? and last_seen < ?",
                cluster,
                now - 10 * timings.heartbeatLimit());
    }

    /** It is never empty, which is null to H2 in Oracle mode. */
    private static String listOf(Set<?> words) {
        return words.stream().map(String::valueOf).collect(Collectors.joining(" ", "", " "));
    }
}
