package dev.punctual.spring.internal.registration;

import dev.punctual.internal.log.Log;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * What start-up has to say about tasks, gathered so that each matter takes one log line however many tasks it concerns.
 * A task that comes later gets a line of its own, once. This object's monitor guards the fields; lines are logged
 * outside it.
 */
public final class StartupNotes {

    private static final int MOST_LISTED = 100;

    /** A configurer can keep its registrar and add tasks without end, so lines after start-up stop at this many. */
    private static final int MOST_LATE_LINES = 20;

    /** A matter, with the sentence that its tasks are put into. */
    enum Note {
        WOKEN(
                false,
                "The application has no @EnableScheduling, so Punctual has switched scheduling on. These tasks now"
                        + " run: %s. Set scheduling.tasks.<name>.enabled=false to keep one dormant, or"
                        + " scheduling.enabled=false for all."),
        BYPASSED(false, "These tasks run on a scheduler of the application's own, and Punctual does not see them: %s."),
        SETTINGS_IGNORED(
                true,
                "Settings under 'scheduling.' have no effect on these tasks, 'enabled' aside, because they are bound"
                        + " for a scheduler of the application's own: %s."),
        NEEDS_OUR_QUEUE(
                true,
                "These tasks run on a scheduler of the application's own, which keeps their timeline, so settings of"
                        + " the schedule and its dates, start-on, initial-delay, misfire, jitter, retry, group, pool and"
                        + " dedicated-thread have no effect on them: %s."),
        RETURNS_EARLY(
                true,
                "These methods are @Async by weaving or behind a frozen proxy, so Punctual sees only the call that starts"
                        + " their work, and the outcome of each run is unknown: %s."),
        LEAVING_SHEDLOCK(
                false,
                "These tasks have both @SchedulerLock and cluster scope, which is step 2 of 3 in moving from ShedLock:"
                        + " %s. They can run beside replicas that have only the lock, provided that lockAtLeastFor"
                        + " is longer than their grace. Once no such replica is left, remove @SchedulerLock,"
                        + " misfire and grace."),
        LEAVING_SHEDLOCK_UNGUARDED(
                true,
                "These tasks have both @SchedulerLock and cluster scope, which is step 2 of 3 in moving from ShedLock,"
                        + " but a late run can repeat a fire that a replica with only the lock has run: %s. While"
                        + " there is such a replica, set misfire=drop and a grace that is shorter than"
                        + " lockAtLeastFor. Once there is none, remove @SchedulerLock."),
        LOCKED_WITH_STATE(
                true,
                "These tasks have @SchedulerLock and a state directory, and their misfire has them run a fire late after a"
                        + " restart that another replica may have run already: %s. Remove that setting, or move them to cluster scope."),
        UNNAMED_IN_CLUSTER(
                true,
                "scheduling.defaults.scope is cluster, but these SchedulingConfigurer tasks take no defaults, and run on"
                        + " every replica: %s. To run one once, set scheduling.tasks.<name>.scope=cluster, or schedule it"
                        + " through PunctualTaskScheduler.named(name).");

        private final boolean isWarning;
        private final String sentence;

        Note(boolean isWarning, String sentence) {
            this.isWarning = isWarning;
            this.sentence = sentence;
        }

        private void log(List<String> tasks) {
            int listed = Math.min(tasks.size(), MOST_LISTED);
            String rest = listed == tasks.size() ? "" : " and " + (tasks.size() - listed) + " more";
            String line = sentence.formatted(String.join(", ", tasks.subList(0, listed)) + rest);
            if (isWarning) {
                Log.warn(line);
            } else {
                Log.info(line);
            }
        }
    }

    private final Map<Note, SortedSet<String>> tasks = new EnumMap<>(Note.class);
    private final Set<Note> muted = EnumSet.noneOf(Note.class);
    private boolean startUpIsOver;
    private int lateLines;

    void add(Note note, String task) {
        if (remember(note, task)) {
            note.log(List.of(task));
        }
    }

    /** Drops a note that does not apply to this application, or that another line has said better. */
    synchronized void mute(Note note) {
        muted.add(note);
        tasks.remove(note);
    }

    void logStartUp() {
        endStartUp().forEach(Note::log);
    }

    /** Returns whether the task needs a line now. */
    private synchronized boolean remember(Note note, String task) {
        if (muted.contains(note) || lateLines == MOST_LATE_LINES) {
            return false;
        }
        boolean isNew = tasks.computeIfAbsent(note, first -> new TreeSet<>()).add(task);
        if (isNew && startUpIsOver) {
            lateLines++;
            return true;
        }
        return false;
    }

    private synchronized Map<Note, List<String>> endStartUp() {
        startUpIsOver = true;
        Map<Note, List<String>> lines = new EnumMap<>(Note.class);
        tasks.forEach((note, names) -> lines.put(note, List.copyOf(names)));
        return lines;
    }
}
