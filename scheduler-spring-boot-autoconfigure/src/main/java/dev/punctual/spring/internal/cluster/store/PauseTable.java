package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.rules.SharedPauses;
import java.util.function.UnaryOperator;
import org.springframework.dao.DuplicateKeyException;

/** One cluster's {@link SharedPauses}, and this replica's copy of them. Any thread may call it. */
public final class PauseTable {

    private record Revision(long number, SharedPauses pauses) {}

    private static final Revision NONE = new Revision(0, SharedPauses.NONE);

    private final JdbcStore store;
    private final String table;

    /** Written under this object's lock, which is held while it is read from the database. */
    private volatile Revision known;

    public PauseTable(JdbcStore store) {
        this.store = store;
        this.table = store.tables.pauses();
        this.known = read();
    }

    /** Returns them as they were last read. */
    public SharedPauses known() {
        return known.pauses();
    }

    /** Reads them again unless they have this revision, and says whether it did. */
    public boolean follow(long revision) {
        if (revision == known.number()) {
            return false;
        }
        synchronized (this) {
            known = read();
        }
        return true;
    }

    /** Changes them, starting over if another replica was quicker. */
    public synchronized void change(UnaryOperator<SharedPauses> change) {
        while (true) {
            Revision seen = read();
            Revision next = new Revision(seen.number() + 1, change.apply(seen.pauses()));
            if (next.pauses().toText().equals(seen.pauses().toText())) {
                known = seen;
                return;
            }
            if (write(seen, next)) {
                known = next;
                return;
            }
        }
    }

    private boolean write(Revision seen, Revision next) {
        String text = next.pauses().toText();
        try {
            return seen.number() == 0
                    ? store.sql.update(
                                    "insert into " + table + " (revision, pauses, cluster_name) values (?, ?, ?)",
                                    next.number(),
                                    text,
                                    store.cluster)
                            > 0
                    : store.sql.update(
                                    "update " + table
                                            + " set revision = ?, pauses = ? where cluster_name = ? and revision = ?",
                                    next.number(),
                                    text,
                                    store.cluster,
                                    seen.number())
                            > 0;
        } catch (DuplicateKeyException another) {
            return false;
        }
    }

    private Revision read() {
        return store
                .sql
                .query(
                        "select revision, pauses from " + table + " where cluster_name = ?",
                        (result, index) -> new Revision(result.getLong(1), parse(result.getString(2))),
                        store.cluster)
                .stream()
                .findFirst()
                .orElse(NONE);
    }

    private SharedPauses parse(String text) {
        try {
            return SharedPauses.parse(text);
        } catch (RuntimeException damage) {
            throw ClusterSetupErrors.because(
                    "its row in " + table + " is damaged, so it is not known which tasks are paused (" + damage + ")",
                    "Delete that row to go on with none paused.");
        }
    }
}
