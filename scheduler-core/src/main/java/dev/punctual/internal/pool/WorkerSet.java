package dev.punctual.internal.pool;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pool's threads: how many there should be, and which are asleep. Guarded by the dispatcher.
 *
 * <p>Of the idle workers one, the leader, sleeps until the next deadline and then runs that task itself, which saves a
 * hand-over between threads. The others, the followers, sleep until they are made leader. There is a leader whenever
 * there is a follower.
 *
 * <p>Because the lead goes round, a light load keeps every thread a little busy, and a timer on each thread's idleness
 * would retire none. So this class remembers when it last needed each number of threads at once.
 */
final class WorkerSet {

    private final PoolSettings settings;
    private final Timebase timebase;
    private final long keepAlive;

    /** Those started and those being started. */
    private final Set<Worker> workers = new LinkedHashSet<>();

    /** Those whose run is stuck, and no longer counts against the pool. They are not among the {@link #workers}. */
    private final Set<Worker> replaced = new LinkedHashSet<>();

    /** Threads of removed workers that may not have ended yet. */
    private final List<Thread> leaving = new ArrayList<>();

    private @Nullable Worker leader;
    private @Nullable Worker firstFollower;
    private int wanted;
    private int active;

    /** At index {@code n}, when {@code size + n + 1} threads were last busy together. */
    private long[] lastNeeded = {};

    WorkerSet(PoolSettings settings, Timebase timebase) {
        this.settings = settings;
        this.timebase = timebase;
        this.keepAlive = Nanos.of(settings.keepAlive());
    }

    int size() {
        return workers.size();
    }

    int active() {
        return active;
    }

    int replaced() {
        return replaced.size();
    }

    boolean hasIdle() {
        return leader != null;
    }

    boolean isSaturated() {
        return leader == null && active >= settings.size();
    }

    /** Stops counting the run on this thread, and says whether there was one that still counted. */
    boolean replace(Thread thread, long now) {
        for (Worker worker : workers) {
            if (thread.equals(worker.thread) && worker.run.job != null) {
                replaced.add(worker);
                workers.remove(worker);
                endRun(worker, now);
                worker.replaced = true;
                return true;
            }
        }
        return false;
    }

    boolean needsThread(boolean tasksAreQueued) {
        if (settings.threadPerRun()) {
            return tasksAreQueued && size() == active && active < settings.size();
        }
        return size() < wanted;
    }

    /** Each new task brings a thread, until the pool has its size. */
    void expectTask() {
        if (wanted < settings.size()) {
            wanted++;
        }
    }

    void add(Worker worker) {
        workers.add(worker);
    }

    void remove(Worker worker) {
        if (worker.thread != null) {
            leaving.removeIf(thread -> !thread.isAlive());
            leaving.add(worker.thread);
        }
        (worker.replaced ? replaced : workers).remove(worker);
        worker.removed = true;
        promoteFollower(worker);
    }

    List<Thread> leaving() {
        return List.copyOf(leaving);
    }

    void beginRun(Worker worker) {
        active++;
        worker.hasRun = true;
        promoteFollower(worker);
    }

    void endRun(Worker worker, long now) {
        if (worker.replaced) {
            return;
        }
        if (active > settings.size()) {
            lastNeeded[active - settings.size() - 1] = now;
        }
        active--;
    }

    boolean hasHadItsRun(Worker worker) {
        return worker.hasRun && settings.threadPerRun();
    }

    /** Makes an idle worker the leader and returns true, or else a follower. */
    boolean leadOrFollow(Worker worker) {
        if (leader == null || leader == worker) {
            leader = worker;
            return true;
        }
        worker.following = true;
        worker.nextFollower = firstFollower;
        worker.wakeTime = Nanos.NEVER;
        firstFollower = worker;
        return false;
    }

    /** Wakes the leader if it would sleep past this time. */
    void wakeLeaderBy(long time) {
        if (leader != null && time < leader.wakeTime) {
            leader.wakeTime = Worker.AT_ONCE;
            timebase.unpark(Objects.requireNonNull(leader.thread));
        }
    }

    List<JobRun> runsInProgress() {
        return Stream.concat(workers.stream(), replaced.stream())
                .map(worker -> worker.run)
                .filter(run -> run.job != null)
                .toList();
    }

    boolean canGrow() {
        return active == wanted && wanted < settings.maxSize() && !settings.threadPerRun();
    }

    void grow(long now) {
        int added = wanted - settings.size();
        if (added == lastNeeded.length) {
            lastNeeded = Arrays.copyOf(lastNeeded, 2 * added + 1);
        }
        lastNeeded[added] = now;
        wanted++;
    }

    /** Returns when the pool will have done without its last added thread for long enough. */
    long retirementTime() {
        return wanted > settings.size() ? Nanos.plus(lastNeeded[wanted - settings.size() - 1], keepAlive) : Nanos.NEVER;
    }

    /** Gives up one added thread if its time has come, and says whether the idle worker that asks should go. */
    boolean retire(long now) {
        if (wanted > settings.size() && size() <= wanted && now >= retirementTime()) {
            wanted--;
        }
        return size() > wanted && !settings.threadPerRun();
    }

    private void promoteFollower(Worker worker) {
        if (leader != worker) {
            return;
        }
        leader = firstFollower;
        if (leader != null) {
            firstFollower = leader.nextFollower;
            leader.nextFollower = null;
            leader.following = false;
            wakeLeaderBy(Worker.AT_ONCE);
        }
    }
}
