package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.KeyQueries;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.keys.KeyTotals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A row's text, opened for some steps, and the driver of its state. One thread at a time uses it.
 *
 * <p>The text is the counts, for the database to add up; a line about the log, the claim and the group; the state; the tail of the
 * {@link RunLog}, newest first; and the state's declaration. So what a run changes comes first, and PostgreSQL leaves the
 * unchanged end out of its write-ahead log.
 */
final class OpenRow implements Driver {

    static final StateCodec CODEC = new StateCodec(Crons::parse);

    /** In place of a claim's version: the state is that of whichever claim the row has. */
    static final long ANY_CLAIM = -1;

    private static final String BEFORE_TAIL = "\n;\n";
    private static final char AFTER_TAIL = ';';
    private static final String BEFORE_GROUP = ":";
    private static final int RADIX = 36;

    // In the first line, the misses by reason follow the other counts.
    private static final int FIRST_MISSED = 8;
    private static final int COUNTS = FIRST_MISSED + MissReason.values().length;

    /** A key that is claimed again this soon after a success needs no place in the index of silent keys. */
    private static final long BRIEF_SILENCE = 60 * Nanos.SECOND;

    // A key's trouble: a pause, then missed fires by their order of magnitude, then a failed last run.
    private static final int PAUSED = -1;
    private static final int FAILING = -100;

    final ClusterJob job;
    final String instance;
    final TaskState state;

    /** What has happened since the text was read. It is made known once it is stored. */
    final List<LogEntry> entries = new ArrayList<>();

    final long logId;

    /** How many lines of the log are in its table, and those that follow. */
    long linesStored;

    String tail;

    /** The version of the claim under which the state was stored in mid-run, or zero. */
    long claimVersion;

    /** When a replica last had the task waiting for a thread, or zero. */
    long starvedAt;

    /** The time in which nobody could run the task, for the steps that follow. */
    @Nullable
    Outage outage;

    @Nullable
    String replica;

    /** Takes a place in the task's group. A step that only works out what a claim has done is given one. */
    Predicate<GroupName> placeTaker = group -> true;

    /** Gives the tasks that have kept it from a place since a time. */
    LongFunction<List<String>> placeHolders = since -> List.of();

    /** Whether the text had other settings or dates than its key's method has now. */
    boolean isOutdated;

    /** The group that the text was stored in, whose pauses have written no row, or the empty text. */
    private final String storedGroup;

    private boolean knowsPauses = true;
    /** The runs before a long one that is ending, to compare it with. */
    List<TaskSnapshot.Run> recentRuns = List.of();

    private OpenRow(ClusterJob job, String instance, String stateText, long[] numbers, String group, String tail) {
        this.job = job;
        this.storedGroup = group;
        this.instance = instance;
        this.logId = numbers[0];
        this.linesStored = numbers[1];
        this.claimVersion = numbers[2];
        this.starvedAt = numbers[3];
        this.tail = tail;
        String name = ClusterJob.taskNameOf(instance);
        this.state = CODEC.read(stateText, new StateCodec.Opener(name, job.declaration, name.hashCode(), Moment::at));
        if (job.isKeyed && job.runsHere() && !state.isFinished()) {
            // Settings reach a key when its row is next opened, so that a deploy need not rewrite every row. Nothing
            // claims a finished key, so new dates must not seem to give it fires.
            Declaration present = job.declarationOfKey(state.declaration().schedule());
            if (!present.agreesWith(state.declaration())) {
                long beforeNextFire = Math.min(state.waitingSince(), state.nextFire()) - 1;
                boolean isIdle = state.openRun() == null && !state.hasRequest();
                long since = isIdle ? Math.min(job.declaredAt, beforeNextFire) : time();
                send(new TaskEvent.Declared(present, true), Math.max(time(), since));
                isOutdated = true;
            }
        }
    }

    /**
     * Opens a row's text.
     *
     * @throws UnreadableRowException if it is damaged, or in a newer format
     */
    static OpenRow of(ClusterJob job, String instance, String data) {
        try {
            int second = data.indexOf('\n') + 1;
            int state = data.indexOf('\n', second) + 1;
            String[] about = data.substring(second, state - 1).split(BEFORE_GROUP, 2);
            int declared = data.indexOf('\n', state);
            int tail = data.indexOf(BEFORE_TAIL, state);
            int end = data.lastIndexOf(AFTER_TAIL);
            return new OpenRow(
                    job,
                    instance,
                    data.substring(state, declared) + data.substring(end + 1) + data.substring(declared, tail),
                    numbersOf(about[0]),
                    about.length > 1 ? about[1] : "",
                    RunLog.reversed(data.substring(tail + BEFORE_TAIL.length(), end)));
        } catch (StateCodec.NewerFormatException newer) {
            throw new UnreadableRowException(newer.format());
        } catch (RuntimeException damage) {
            throw new UnreadableRowException(damage);
        }
    }

    private static long[] numbersOf(String text) {
        long[] numbers = new long[4];
        String[] fields = text.split(" ");
        for (int index = 0; index < fields.length; index++) {
            numbers[index] = Long.parseLong(fields[index], RADIX);
        }
        return numbers;
    }

    /** Returns a row that is not stored yet, with a log of its own. */
    static OpenRow fresh(ClusterJob job, String instance, String stateText, long logId) {
        return new OpenRow(job, instance, stateText, new long[] {logId, 0, 0, 0}, "", "");
    }

    /** Reads the first line of so many rows. One that is overdue has a fire waiting, whether or not that is stored. */
    static KeyTotals totalsOf(KeyQueries.Alike keys) {
        long[] counts = new long[COUNTS];
        String[] fields = keys.firstLine().split("[ ;]");
        for (int index = 0; index < fields.length && keys.firstLine().matches("(\\d{1,18} ?){1,12};"); index++) {
            counts[index] = Long.parseLong(fields[index]) * keys.count();
        }
        long unseen = keys.overdue() && counts[3] == 0 ? keys.count() : 0;
        return new KeyTotals(
                keys.count(),
                new FireCounts(
                        counts[0] + unseen,
                        counts[1],
                        MissReason.each(reason -> counts[FIRST_MISSED + reason.ordinal()]),
                        counts[2],
                        counts[3] + unseen,
                        counts[7] > 0),
                counts[4],
                counts[5],
                counts[6]);
    }

    @Override
    public List<String> blockers(long from, long to) {
        List<String> holders = placeHolders.apply(from);
        return holders.isEmpty() ? job.threads.blockersSince(from) : holders;
    }

    @Override
    public SharedPauses sharedPauses() {
        SharedPauses known = knowsPauses ? job.pauses.get() : SharedPauses.NONE;
        return storedGroup.isEmpty() || storedGroup.equals(ClusterJob.groupIdOf(job.declaration.settings()))
                ? known
                : known.afterLeaving(storedGroup, job.groupedAt);
    }

    @Override
    public @Nullable String method() {
        return job.isKeyed ? job.name : null;
    }

    @Override
    public boolean takePlace(GroupName group) {
        return placeTaker.test(group);
    }

    @Override
    public @Nullable Outage outage() {
        return outage;
    }

    @Override
    public List<TaskSnapshot.Run> recentRuns() {
        return recentRuns;
    }

    @Override
    public boolean keepsState() {
        return true;
    }

    @Override
    public @Nullable String replica() {
        return replica;
    }

    /** Says whether the state was stored under the row's claim, and so has that claim's start. */
    boolean isStoredUnder(Row row) {
        return row.isClaimed() && (claimVersion == row.version() || claimVersion == ANY_CLAIM);
    }

    /**
     * Returns the fire that a claim on this text at the time stands for, or {@link Nanos#NEVER}. It follows from the text alone,
     * so every replica finds the same. The start of anything else is stored before it is made.
     */
    long fireOfClaim(long time) {
        boolean isPlain = state.openRun() == null
                && !state.hasRequest()
                && !state.record().isPaused();
        return isPlain && state.fireDeadline() <= time ? Math.min(state.waitingSince(), state.nextFire()) : Nanos.NEVER;
    }

    /** Starts that fire, as a claim may have: at the time if that is possible as this replica sees it, and else when it came. */
    void assumeStart(long time) {
        long fire = fireOfClaim(time);
        if (fire != Nanos.NEVER) {
            OpenRow trial = copy();
            trial.outage = outage;
            if (starts(trial.send(Signal.THREAD_FREE, time).start(), fire)) {
                send(Signal.THREAD_FREE, time);
            } else {
                outage = null;
                knowsPauses = false;
                send(Signal.THREAD_FREE, state.fireDeadline());
                knowsPauses = true;
            }
            outage = null;
        }
    }

    /** Returns the time in seconds, which is far below any other: so a row says when it is due under a pause of many tasks. */
    static long despitePause(long time) {
        return time / Nanos.SECOND;
    }

    static boolean starts(@Nullable AttemptStart start, long fire) {
        return start != null && start.startsFire() && Nanos.sinceEpoch(start.due()) == fire;
    }

    /** Returns the time of the latest step. */
    long time() {
        return state.now().wall();
    }

    Effects send(TaskEvent event, long time) {
        Effects effects = state.on(event, Moment.at(time), this);
        entries.addAll(effects.entries());
        return effects;
    }

    /** Says whether something has happened that listeners or meters should hear of. */
    boolean hasNews() {
        return entries.stream().anyMatch(entry -> !(entry instanceof LogEntry.Skipped));
    }

    /** Returns the lines of the log that are not in its table. */
    String lines() {
        return tail + RunLog.linesOf(entries);
    }

    /** Returns a copy that has the same entries yet to be stored. */
    OpenRow copy() {
        long[] numbers = {logId, linesStored, claimVersion, starvedAt};
        OpenRow copy = new OpenRow(job, instance, CODEC.write(state), numbers, storedGroup, tail);
        copy.entries.addAll(entries);
        copy.replica = replica;
        return copy;
    }

    /**
     * Returns what to write.
     *
     * @param shortestWait for how long a task that only needs its losses counted is left alone
     * @param logPart what is added to the log's table with it
     */
    Content content(long shortestWait, @Nullable LogPart logPart) {
        long now = time();
        TaskSnapshot task = TaskSnapshot.of(List.of(state), new TaskLog(), List.of(), now);
        FireCounts fires = task.fires();
        int trouble = job.isKeyed ? troubleOf(task) : 0;
        StringBuilder data = new StringBuilder(400);
        long[] counts = Arrays.copyOf(
                new long[] {
                    fires.due(),
                    fires.started(),
                    fires.skipped(),
                    fires.waiting(),
                    task.manualRuns(),
                    task.retries(),
                    task.lockedOut(),
                    fires.missedIsLowerBound() ? 1 : 0
                },
                COUNTS);
        fires.missedByReason().forEach((reason, count) -> counts[FIRST_MISSED + reason.ordinal()] = count);
        append(data, 10, counts).append(";\n");
        String group = ClusterJob.groupIdOf(state.settings());
        append(data, RADIX, logId, linesStored, claimVersion, starvedAt);
        data.append(group.isEmpty() ? "" : BEFORE_GROUP).append(group).append('\n');
        String text = CODEC.write(state);
        int declared = text.indexOf('\n');
        int timeline = StateCodec.endOfDeclaration(text);
        data.append(text, 0, declared).append(text, timeline, text.length());
        data.append(BEFORE_TAIL).append(RunLog.reversed(lines())).append(AFTER_TAIL);
        data.append(text, declared, timeline);
        long silentSince = task.silentSince() == null ? 0 : Nanos.sinceEpoch(task.silentSince());
        long wakeAt = wakeAt(silentSince, shortestWait, task.lastRunFailed());
        long troubledUntil = state.record().troubledUntil(!state.isFinished());
        boolean isIndexed =
                job.isKeyed && (state.settings().maxSilence() != null || wakeAt - silentSince > BRIEF_SILENCE);
        boolean isDone = state.isOver(true)
                && task.state() == State.FINISHED
                && silentSince == 0
                && trouble != PAUSED
                && !task.lastRunFailed();
        // A calendar moves the start of a silence ahead, though one that is too long stays so.
        long indexed = task.silenceExceeded() ? Math.min(silentSince, now - Nanos.of(task.silence())) : silentSince;
        return new Content(
                data.toString(),
                wakeAt,
                job.isKeyed && isDone ? -now : isIndexed ? indexed : 0,
                job.isKeyed && troubledUntil > now - Nanos.of(TaskHistory.KEPT) ? troubledUntil : 0,
                trouble,
                job.isKeyed ? 0 : job.digestOf(state.declaration()),
                logPart);
    }

    /**
     * A row is claimed for its runs, and also to count the fires behind a retry and to notice a silence. Under a pause of
     * many tasks it stays due, and is not claimed, so the end of that pause writes no row.
     */
    private long wakeAt(long silentSince, long shortestWait, boolean hasFailed) {
        // A key that has finished with a failure owes a success once the pause is over, which its row must then show.
        if (state.sharesPause() && (!state.isFinished() || (job.isKeyed && hasFailed))) {
            if (state.hasAttemptDue()) {
                return 0;
            }
            boolean awaitsRetry = state.openRun() != null && state.wakeAt() != Nanos.NEVER;
            return awaitsRetry ? despitePause(state.wakeAt()) + 1 : time();
        }
        if (state.hasManualRunDue()) {
            // Such a pause may begin before the row is claimed, or have begun unknown to this replica.
            return despitePause(time());
        }
        long wakeAt = state.wakeAt();
        if (state.openRun() != null && state.isActive()) {
            wakeAt = Math.min(wakeAt, Math.max(state.nextFire(), time() + shortestWait));
        }
        Duration maxSilence = state.settings().maxSilence();
        long tooSilent = maxSilence == null || silentSince == 0
                ? Nanos.NEVER
                : Nanos.plus(silentSince + 1, Nanos.of(maxSilence));
        return tooSilent > time() ? Math.min(wakeAt, tooSilent) : wakeAt;
    }

    private static int troubleOf(TaskSnapshot key) {
        long missed = key.fires().missed();
        if (key.lastRunFailed()) {
            return FAILING;
        } else if (missed > 0 && key.state() != State.FINISHED) {
            return PAUSED - (Long.SIZE - Long.numberOfLeadingZeros(missed));
        }
        return key.paused() == null || key.paused().scope() != null ? 0 : PAUSED;
    }

    /** Leaves out the zeros at the end. */
    private static StringBuilder append(StringBuilder text, int radix, long... numbers) {
        int used = numbers.length;
        while (used > 1 && numbers[used - 1] == 0) {
            used--;
        }
        for (int index = 0; index < used; index++) {
            text.append(index == 0 ? "" : " ").append(Long.toString(numbers[index], radix));
        }
        return text;
    }
}
