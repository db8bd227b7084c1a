package dev.punctual.spring.internal.cluster.store;

import dev.punctual.spring.internal.cluster.store.TaskTable.Content;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/**
 * Stores the starts and ends of runs on PostgreSQL, several in one statement: all that came while the last was under way.
 * Each start has a worker waiting for it, so a batch claims no more rows than there are free threads.
 *
 * <p>A batch waits for no row's lock, and a write waits only a moment for its batch. What is left out, its caller writes
 * alone, so one locked row or dead connection holds up no other task.
 */
final class WriteBatcher {

    private static final long LONGEST_WAIT_MILLIS = 100;

    /** The lateral join makes each row a lookup by its key, whatever the table's statistics say. */
    private static final String UPDATE = """
            update punctual_tasks t
            set execution_time = coalesce(w.wake_at::timestamptz, t.execution_time), picked = w.holder is not null,
                picked_by = w.holder, last_heartbeat = w.claimed_at::timestamptz, version = t.version + 1,
                revision = t.revision + 1, declaration = w.declaration, task_data = w.data
            from unnest(?::text[], ?::bigint[], ?::bigint[], ?::text[], ?::text[], ?::text[], ?::bigint[], ?::bytea[])
                    with ordinality as w(task, version, revision, wake_at, holder, claimed_at, declaration, data, place),
                lateral (select ctid from punctual_tasks
                    where task_name = ? and task_instance = w.task and version = w.version and revision = w.revision
                        and picked = (w.holder is null)
                    for update skip locked) unlocked
            where t.ctid = unlocked.ctid
            returning w.place""";

    /** One that claims has a holder and the time of the claim, and one that frees has a time to wake. */
    private static final class Write {
        final Row seen;
        final Content content;
        final @Nullable String holder;
        final Instant time;
        final CompletableFuture<Boolean> stored = new CompletableFuture<>();

        Write(Row seen, Content content, @Nullable String holder, Instant time) {
            this.seen = seen;
            this.content = content;
            this.holder = holder;
            this.time = time;
        }
    }

    private final Sql sql;
    private final String cluster;

    // Guarded by this.
    private final List<Write> waiting = new ArrayList<>();
    private boolean writing;

    WriteBatcher(Sql sql, String cluster) {
        this.sql = sql;
        this.cluster = cluster;
    }

    /** Claims a free row, and says whether it did. */
    boolean claim(Row seen, Content content, String holder, Instant time) {
        return await(new Write(seen, content, holder, time));
    }

    /** Frees a claimed row, and says whether it did. */
    boolean free(Row seen, Content content, Instant wakeAt) {
        return await(new Write(seen, content, null, wakeAt));
    }

    private boolean await(Write write) {
        add(write);
        try {
            return write.stored.get(LONGEST_WAIT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException | ExecutionException slowOrFailed) {
            // Once a batch has taken the write, its outcome must be known.
        }
        return !withdraw(write) && ClusterThreads.join(write.stored);
    }

    private synchronized void add(Write write) {
        if (!writing) {
            ClusterThreads.execute(this::writeBatches);
            writing = true;
        }
        waiting.add(write);
    }

    private synchronized boolean withdraw(Write write) {
        return waiting.remove(write);
    }

    private synchronized List<Write> nextBatch() {
        List<Write> batch = List.copyOf(waiting);
        waiting.clear();
        writing = !batch.isEmpty();
        return batch;
    }

    private void writeBatches() {
        for (List<Write> batch = nextBatch(); !batch.isEmpty(); batch = nextBatch()) {
            try {
                for (int place : update(batch)) {
                    batch.get(place - 1).stored.complete(true);
                }
            } catch (ConcurrencyFailureException lostRace) {
                // Above "read committed", one row that has changed fails the statement.
            } catch (RuntimeException | Error failure) {
                batch.forEach(write -> write.stored.completeExceptionally(failure));
            }
            batch.forEach(write -> write.stored.complete(false));
        }
    }

    /** Returns the places of the writes that were stored, counted from one. */
    private List<Integer> update(List<Write> batch) {
        return sql.updateReturning(
                UPDATE,
                (result, index) -> result.getInt(1),
                batch.stream().map(write -> write.seen.task()).toArray(String[]::new),
                batch.stream().mapToLong(write -> write.seen.version()).toArray(),
                batch.stream().mapToLong(write -> write.seen.revision()).toArray(),
                batch.stream()
                        .map(write -> write.holder == null ? write.time.toString() : null)
                        .toArray(String[]::new),
                batch.stream().map(write -> write.holder).toArray(String[]::new),
                batch.stream()
                        .map(write -> write.holder == null ? null : write.time.toString())
                        .toArray(String[]::new),
                batch.stream().mapToLong(write -> write.content.declaration()).toArray(),
                batch.stream()
                        .map(write -> write.content.text().getBytes(StandardCharsets.UTF_8))
                        .toArray(byte[][]::new),
                cluster);
    }
}
