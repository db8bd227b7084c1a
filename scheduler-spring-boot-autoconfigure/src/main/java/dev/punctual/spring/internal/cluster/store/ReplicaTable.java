package dev.punctual.spring.internal.cluster.store;

import java.util.Arrays;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Which replicas are alive, and what each declares. It settles whose declaration stands in a rolling deploy, and has no
 * say in who runs a fire. Its caller keeps to one thread at a time.
 */
public final class ReplicaTable {

    private static final String OWN_ROW = " where cluster_name = ? and replica = ?";

    private final Sql sql;
    private final String table;
    private final String cluster;
    private final Supplier<String> replica;
    private final ClusterTimings timings;

    private Set<Long> announced = Set.of();

    public ReplicaTable(JdbcStore store, Supplier<String> replica, ClusterTimings timings) {
        this.sql = store.sql;
        this.table = store.tables.members();
        this.cluster = store.cluster;
        this.replica = replica;
        this.timings = timings;
    }

    /** Says that this replica is alive, and declares what has these digests. */
    public void announce(Set<Long> declarations, long now) {
        String renewal = "update " + table + " set last_seen = ?" + OWN_ROW;
        if (declarations.equals(announced) && sql.update(renewal, now, cluster, replica.get()) > 0) {
            return;
        }
        // Never empty, which is null to H2 in Oracle mode.
        String list = declarations.stream().map(String::valueOf).collect(Collectors.joining(" ", "", " "));
        Object[] row = {now, list, cluster, replica.get()};
        if (sql.update("update " + table + " set last_seen = ?, declarations = ?" + OWN_ROW, row) == 0) {
            sql.update(
                    "insert into " + table + " (last_seen, declarations, cluster_name, replica) values (?, ?, ?, ?)",
                    row);
            deleteDeadReplicas(now);
        }
        announced = Set.copyOf(declarations);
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
}
