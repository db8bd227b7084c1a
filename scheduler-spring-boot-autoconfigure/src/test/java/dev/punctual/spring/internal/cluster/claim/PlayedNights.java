package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.springframework.jdbc.core.JdbcTemplate;

/** Gives rows on PostgreSQL a past, by playing their rules through the last 30 days as replicas would have. */
public record PlayedNights(JdbcTemplate jdbc) {

    /**
     * What becomes of one fire.
     *
     * @param late how long it waits for a thread
     * @param failure the message, or null for a success
     */
    public record Night(Duration late, Duration length, String note, String failure) {

        /** In place of a failure: the replica dies as the run starts, and another takes over after its length. */
        public static final String CRASH = "crash";
    }

    /** Replaces the row's state with one that began 30 days ago. The script is asked for each fire. */
    public void play(String instance, String blocker, Function<Instant, Night> script) {
        long now = Nanos.sinceEpoch(Instant.now());
        long start = now - Nanos.of(TaskHistory.KEPT);
        ClusterJob job = jobOf(instance, blocker);
        OpenRow stored = OpenRow.of(
                job,
                instance,
                jdbc.queryForObject(
                        "select task_data from punctual_schedules where task_instance = ?", String.class, instance));
        OpenRow row = OpenRow.fresh(
                job,
                instance,
                Command.declaring(Command.Kind.PUT, stored.state.declaration(), start)
                        .body(),
                stored.logId);
        while (row.state.wakeAt() < now) {
            long due = row.state.wakeAt();
            Night night = script.apply(Nanos.toInstant(due));
            long began = Math.max(row.time(), due + night.late().toNanos());
            row.replica = "worker-" + due / Nanos.SECOND / 86_400 % 2;
            OpenRun run = row.send(Signal.THREAD_FREE, began).start().run();
            run.openReport().note(night.note());
            long end = began + night.length().toNanos();
            if (Night.CRASH.equals(night.failure())) {
                row.outage = new Driver.Outage(began, end);
                row.send(new TaskEvent.ClaimLost(), end);
                row.outage = null;
                continue;
            }
            AttemptResult result = night.failure() == null
                    ? AttemptResult.SUCCESS
                    : AttemptResult.failed(
                            Outcome.FAILURE, new Failure(Nanos.toInstant(end), "failed", night.failure()));
            row.send(new TaskEvent.AttemptEnded(run, result, false), end);
        }

        LogPart part = RunLog.partOf(row.logId, 0, row.lines(), now);
        row.entries.clear();
        row.linesStored = part.lastLine();
        Content content = row.content(0, null);
        jdbc.update(
                "insert into punctual_run_log (log_id, last_line, folded, log_text, successes, other_runs, stored_at) values (?, ?, false, ?, ?, ?, ?)",
                part.id(),
                part.lastLine(),
                part.text(),
                part.successes(),
                part.others(),
                part.time());
        jdbc.update(
                "update punctual_schedules set task_data = ?, execution_time = ?, last_success = ?, last_failure = nullif(?, 0), trouble = ?, version = version + 1 where task_instance = ?",
                content.data(),
                content.wakeAt(),
                content.silentSince(),
                content.troubledUntil(),
                content.trouble(),
                instance);
    }

    /** Adds keys whose names end in a number, and that share the state and the log of the given one. */
    public void copy(String instance, int copies) {
        String columns =
                "lane, declaration, trouble, has_old_row, execution_time, picked, last_success, last_failure, version, task_data";
        jdbc.update(
                "insert into punctual_schedules (task_name, task_instance, " + columns
                        + ") select task_name, task_instance || n, " + columns
                        + " from punctual_schedules, generate_series(1, ?) n where task_instance = ?",
                copies,
                instance);
    }

    private static ClusterJob jobOf(String instance, String blocker) {
        ClusterJob.Threads threads = new ClusterJob.Threads() {
            @Override
            public long openSince() {
                return 0;
            }

            @Override
            public List<String> blockersSince(long time) {
                return List.of(blocker);
            }
        };
        String name = ClusterJob.ownerOf(instance);
        return new ClusterJob(
                name,
                !name.equals(instance),
                0,
                new Declaration(Schedule.NONE, Duration.ZERO, TaskSettings.DEFAULTS),
                threads,
                () -> SharedPauses.NONE);
    }
}
