package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.findings.Findings;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** One task in JSON: the fields of its snapshot, and those of the costly parts that are asked for. */
public final class TaskJson extends LinkedHashMap<String, Object> implements OperationResponseBody {

    private static final long serialVersionUID = 1L;

    private final transient ManagedTask task;
    private final transient TaskSnapshot snapshot;

    /** Makes what a listing shows, which has no stacks. */
    TaskJson(ManagedTask task) {
        this.task = task;
        this.snapshot = task.snapshot();
        putAll(Json.fieldsOf(snapshot));
        keySet().removeAll(List.of("nextFire", "silentSince", "missingFires", "setbacks"));
        FireCounts fires = snapshot.fires();
        Map<String, Object> ledger = Json.fieldsOf(fires);
        ledger.put("missed", fires.missed());
        List.of("missedByReason", "missedIsLowerBound").forEach(field -> put(field, ledger.remove(field)));
        put("fires", ledger);
        Map<String, Object> settings = Json.fieldsOf(snapshot.settings());
        Json.put(settings, "misfire", snapshot.settings().misfireFor(snapshot.schedule()));
        put("settings", settings);
        Placement placement = task.placement();
        add("scheduler", placement.scheduler());
        add("watched", placement.watched());
        add("unattended", task.isUnattended());
        add("pool", placement.pool());
        add("threads", Overview.PoolView.limit(placement.threads()));
        add("nextFires", snapshot.nextFires());
        for (String failure : List.of("lastError", "endedBy")) {
            if (get(failure) instanceof Map<?, ?> fields) {
                fields.remove("stack");
            }
        }
        if (task instanceof KeyedMethod method) {
            add("schedule", "keyed");
            add("keyed", method.census());
        }
    }

    TaskJson withStacks() {
        add("lastError", snapshot.lastError());
        add("endedBy", snapshot.endedBy());
        if (snapshot.running() != null) {
            Map<String, Object> running = Json.fieldsOf(snapshot.running());
            task.locate().ifPresent(location -> running.putAll(Json.fieldsOf(location)));
            put("running", running);
        }
        return this;
    }

    TaskJson asKeyOf(String method) {
        add("keyOf", method);
        return this;
    }

    void withFiresAfter(Instant from) {
        Instant next = snapshot.nextFire();
        add(
                "nextFires",
                snapshot.schedule()
                        .upcomingAfter(Nanos.sinceEpoch(from), next == null ? Nanos.NEVER : Nanos.sinceEpoch(next)));
    }

    void withPreview(ScheduleRequest proposed, Clock clock) {
        Schedule schedule = proposed.toSchedule(snapshot, clock.getZone());
        add(
                "preview",
                Map.of("schedule", schedule, "nextFires", schedule.upcomingIfSetAt(Nanos.sinceEpoch(clock.instant()))));
    }

    TaskJson with(Findings.Report report) {
        add("findings", report.worst());
        add("findingsTotal", report.total());
        add("findingsTotalIsLowerBound", report.totalIsLowerBound());
        return this;
    }

    TaskJson withRuns(@Nullable RunsQuery query, Instant now) {
        if (query != null) {
            List<TaskSnapshot.Run> runs = query.select(task.runLog(), now);
            add("runs", query.paging().slice(runs.stream()).toList());
            add("runsTotal", runs.size());
        }
        return this;
    }

    /** Adds the buckets that reach into the range before now, unless there is no range. */
    TaskJson withHistory(@Nullable Duration range, Instant now) {
        if (range != null) {
            TaskHistory kept = task.history();
            List<Map<String, Object>> buckets =
                    kept.buckets(range, now).stream().map(Json::fieldsOf).toList();
            buckets.forEach(bucket -> bucket.put("missed", bucket.remove("missedByReason")));
            put("history", buckets);
            add("worstMisses", kept.worstMisses(range, now));
        }
        return this;
    }

    /** For a listing, which must answer for the other tasks while the database is away. */
    TaskJson withHistoryIfInReach(@Nullable Duration range, Instant now) {
        try {
            return withHistory(range, now);
        } catch (StoreUnavailableException outage) {
            return this;
        }
    }

    private void add(String field, @Nullable Object value) {
        Json.put(this, field, value);
    }
}
