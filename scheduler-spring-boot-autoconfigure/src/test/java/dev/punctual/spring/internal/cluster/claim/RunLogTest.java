package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Covered;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.JdbcStore;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.Tables;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The limits of a cluster's run log, against a list of all runs. */
class RunLogTest {

    private static final long START = Nanos.sinceEpoch(Instant.parse("2027-01-01T00:00:00Z"));
    private static final long ID = 7;

    private final List<Run> all = new ArrayList<>();
    private final List<Sql> opened = new ArrayList<>();
    private String tail = "";
    private long linesStored;

    @AutoClose
    private final Replicas replicas = new Replicas();

    @Test
    void eachKindOfRunHasItsOwnLimitAndTheTableKeepsLittleMore() {
        JdbcStore store = open(replicas.pool(Replicas.h2(""), 2));
        for (int index = 0; index < 4_200; index++) {
            add(store, index, index < 1_500 && index % 5 > 0, Nanos.NEVER);
        }

        List<Run> kept = RunLog.runs(store.log(ID, Covered.ALL), linesStored, tail, Instant.EPOCH);
        assertThat(kept).filteredOn(Run::isRoutine).isEqualTo(last(1_000, Run::isRoutine));
        assertThat(kept).filteredOn(run -> !run.isRoutine()).isEqualTo(last(1_000, run -> !run.isRoutine()));
        assertThat(store.log(ID, Covered.ALL).stream().mapToInt(LogPart::others).sum())
                .isBetween(1_000, 1_010);
        assertThat(store.log(ID, Covered.ALL).stream()
                        .mapToInt(LogPart::successes)
                        .sum())
                .isLessThan(1_450);
        assertThat(store.log(ID, Covered.NOTHING)).hasSizeLessThan(40);
        assertThat(RunLog.read(store.log(ID, Covered.NOTHING), linesStored, tail)
                        .log()
                        .runs())
                .isEqualTo(last(20, run -> true));
    }

    @Test
    void runsPastTheRetentionAreNeitherShownNorKept() {
        checkRetention(Replicas.h2(""));
    }

    @Tag("databases")
    @ParameterizedTest
    @EnumSource
    void eachServerDeletesAlike(Server server) {
        checkRetention(server.newSchema());
    }

    private void checkRetention(String url) {
        JdbcStore store = open(replicas.pool(url, 2));
        for (int index = 0; index < 900; index++) {
            add(store, index, index % 7 == 0, 300 * Nanos.SECOND);
        }

        List<LogPart> parts = store.log(ID, Covered.ALL);
        assertThat(RunLog.runs(parts, linesStored, tail, Nanos.toInstant(START).plusSeconds(600)))
                .isEqualTo(last(300, run -> true));
        assertThat(parts.stream()
                        .mapToInt(part -> part.successes() + part.others())
                        .sum())
                .isLessThan(300 + 140);
    }

    @AfterEach
    void disconnect() {
        opened.forEach(sql -> sql.connections().close());
    }

    private JdbcStore open(DataSource database) {
        Sql sql = new Sql(database);
        opened.add(sql);
        return new JdbcStore(sql, Tables.open(sql, "punctual_", true), "shop", () -> START);
    }

    /** Adds a run to the tail of a row, and moves a long tail to the table, as the end of a claim does. */
    private void add(JdbcStore store, int second, boolean fails, long retention) {
        long time = START + second * Nanos.SECOND;
        if (tail.length() > RunLog.LONGEST_TAIL) {
            LogPart part = RunLog.partOf(ID, linesStored, tail, time);
            store.commit(
                    0,
                    List.of(new ClusterStore.Change(
                            new ClusterStore.Stored("row" + second, null, List.of()),
                            new ClusterStore.Content("", 0, 0, 0, 0, 0, part),
                            0)));
            RunLog.foldAfter(part, store, retention);
            linesStored = part.lastLine();
            tail = "";
        }
        LogEntry.Ended ended = new LogEntry.Ended(
                time + 5,
                time,
                time,
                5,
                fails ? Outcome.FAILURE : Outcome.SUCCESS,
                1,
                false,
                "web-1",
                fails ? new Failure(Nanos.toInstant(time), "failed", "a = b") : null,
                second % 3 == 0 ? "<ü> ".repeat(second % 2) : null,
                null);
        all.add(ended.run());
        tail += RunLog.linesOf(List.of(new LogEntry.Started(time, time, false, 0), ended));
    }

    private List<Run> last(int count, Predicate<Run> kind) {
        List<Run> runs = all.stream().filter(kind).toList();
        return runs.subList(runs.size() - count, runs.size());
    }
}
