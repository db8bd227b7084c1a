package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * One seed of {@link ClusterSimulationTest}: three replicas, what befalls them, and what their jobs saw. It checks as it
 * goes that no two runs of a row, and no more of the group than its limit, go on under claims that stand.
 */
final class SimulatedCluster {

    /** A task that keeps its schedule, so that its fires can be counted. */
    static final String STEADY = "steady";

    /** A task that is steered, and that deploys change. */
    static final String STEERED = "steered";

    static final String METHOD = "mail";

    /** A key that is put and removed again and again. Each other key is put once. */
    static final String CHURNED = METHOD + "/churned";

    static final long START = Nanos.sinceEpoch(Instant.parse("2030-01-01T00:00:00Z"));
    static final long PERIOD = 2 * Nanos.SECOND;

    /** What a job saw of an attempt. */
    record Attempt(int number, Claim claim, long start, Instant due, boolean isFirst, boolean manual) {}

    final Random random;
    final SimulatedDatabase database = new SimulatedDatabase();
    final List<SimulatedReplica> replicas = new ArrayList<>();
    final Set<Claim> triedTogether = new HashSet<>();

    final List<Attempt> attempts = new ArrayList<>();
    final Set<Attempt> going = new HashSet<>();
    final Set<Attempt> succeeded = new HashSet<>();
    final List<Map.Entry<String, LogEntry.Ended>> endsHeard = new ArrayList<>();
    final List<String> keysAcknowledged = new ArrayList<>();

    /** The schedules that the churned key may have, with none for no key: the last acknowledged, and those tried since. */
    final Set<Schedule> churnedMayBe = new HashSet<>(Set.of(Schedule.NONE));

    // A reset is never refused, so each must be in the log.
    int resetsTried;
    int resetsAcknowledged;

    long now = START;
    SharedPauses pauses = SharedPauses.NONE;
    boolean isCalm = true;

    private final GroupName group;
    private final TaskSettings settings;
    private int replicasStarted;
    private int keysPut;

    SimulatedCluster(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        group = random.nextBoolean() ? new GroupName("ledger", "ledger", 1 + random.nextInt(2)) : null;
        settings = TaskSettings.DEFAULTS
                .with("group", group)
                .with("misfire", pick(null, Misfire.FIRE_ONCE, Misfire.CATCH_UP, Misfire.DROP))
                .with("catchUpLimit", pick(1, 3))
                .with("jitter", pick(null, null, Duration.ofMillis(500)))
                .with("onCrash", pick(OnCrash.RERUN, OnCrash.RERUN, OnCrash.ABANDON))
                .with("retry", new TaskSettings.Retry(pick(1, 2), Duration.ofMillis(300)));
        IntStream.range(0, 3).forEach(index -> replicas.add(deploy()));
    }

    void stormFor(int steps) {
        isCalm = false;
        for (int step = 0; step < steps; step++) {
            if (befalls(12)) {
                act(pick(replicas.toArray(SimulatedReplica[]::new)));
            } else if (befalls(100)) {
                pick(replicas.toArray(SimulatedReplica[]::new)).frozenUntil = now + random.nextInt(40) * Nanos.SECOND;
            } else if (befalls(80)) {
                pick(replicas.toArray(SimulatedReplica[]::new)).kill();
            }
            replicas.replaceAll(replica -> replica.isAlive || !befalls(10) ? replica : deploy());
            pass(befalls(40) ? 8 * Nanos.SECOND : random.nextLong(Nanos.SECOND / 4));
            stepAnother();
        }
        isCalm = true;
    }

    /** Mends everything, lets the dead be found, and goes on until the condition holds or the steps are used up. */
    void calmUntil(BooleanSupplier condition, int mostSteps) {
        pauses = pauses.after(TaskAction.of(Kind.RESUME, "ann"), SharedPauses.ALL, now);
        replicas.replaceAll(replica -> replica.isAlive ? replica : deploy());
        replicas.forEach(replica -> replica.frozenUntil = 0);
        pass(ClusterTimings.STANDARD.heartbeatLimit());
        for (int step = 0; step < mostSteps && (step % 20 != 0 || !condition.getAsBoolean()); step++) {
            pass(Nanos.SECOND / 50);
            stepAnother();
        }
    }

    boolean befalls(int onceIn) {
        return !isCalm && random.nextInt(onceIn) == 0;
    }

    void stepAnother() {
        replicas.get(random.nextInt(replicas.size())).step();
    }

    /** Lets the others go on for longer than the time, while one replica stands still in the middle of a step. */
    void goOnWithout(long nanos) {
        pass(nanos);
        IntStream.range(0, 20).forEach(step -> stepAnother());
    }

    Attempt started(Claim claim, AttemptStart start) {
        Attempt attempt = new Attempt(attempts.size(), claim, now, start.due(), start.number() == 1, start.manual());
        attempts.add(attempt);
        going.add(attempt);
        List<String> live = going.stream()
                .map(other -> other.claim().row)
                .filter(database::stands)
                .map(Row::instance)
                .toList();
        assertThat(live).as("runs under claims that stand").doesNotHaveDuplicates();
        if (group != null) {
            assertThat(live).as("runs of the group").hasSizeLessThanOrEqualTo(group.limit());
        }
        return attempt;
    }

    void ended(Attempt attempt, boolean succeeds) {
        going.remove(attempt);
        if (succeeds) {
            succeeded.add(attempt);
        }
    }

    void heard(String task, LogEntry entry) {
        if (entry instanceof LogEntry.Ended ended) {
            endsHeard.add(Map.entry(task, ended));
        }
    }

    private void pass(long nanos) {
        now += nanos + 1;
        replicas.forEach(SimulatedReplica::renewClaims);
    }

    private SimulatedReplica deploy() {
        Schedule steered = pick(
                Schedule.fixedRate(Duration.ofSeconds(3)),
                Schedule.fixedDelay(Duration.ofSeconds(2)),
                Crons.parse("*/4 * * * * *", ZoneOffset.UTC, TaskSettings.Dst.ONCE));
        SimulatedReplica replica = new SimulatedReplica(
                this,
                "replica-" + replicasStarted++,
                Map.of(
                        STEADY, new Declaration(Schedule.fixedRate(Duration.ofNanos(PERIOD)), Duration.ZERO, settings),
                        STEERED, new Declaration(steered, Duration.ZERO, settings),
                        METHOD, new Declaration(Schedule.NONE, Duration.ZERO, settings)));
        for (String task : List.of(STEADY, STEERED)) {
            ClusterJob job = replica.jobs.get(task);
            replica.attempt(
                    () -> replica.rows.submit(job, task, Command.declaring(Command.Kind.PUT, job.declaration, now)));
        }
        return replica;
    }

    private void act(SimulatedReplica replica) {
        switch (random.nextInt(8)) {
            case 0, 1 -> {
                String key = METHOD + "/key" + keysPut++;
                if (submit(
                        replica, key, put(replica, Schedule.onceAt(Nanos.toInstant(now + random.nextLong(PERIOD)))))) {
                    keysAcknowledged.add(key);
                }
            }
            case 2, 3 ->
                churn(
                        replica,
                        random.nextInt(3) == 0
                                ? Schedule.NONE
                                : Schedule.fixedRate(Duration.ofSeconds(1 + random.nextInt(5))));
            case 4 -> pauses = pauses.after(pick(pause(), TaskAction.of(Kind.RESUME, "ann")), SharedPauses.ALL, now);
            default -> {
                TaskAction action = pick(
                        pause(),
                        TaskAction.of(Kind.RESUME, "ann"),
                        TaskAction.of(Kind.RUN, "ann"),
                        TaskAction.of(Kind.INTERRUPT, "ann"),
                        TaskAction.of(Kind.RESET, "ann"),
                        TaskAction.reschedule("ann", Schedule.fixedRate(Duration.ofMillis(1_500))));
                try {
                    int resets = action.kind() == Kind.RESET ? 1 : 0;
                    resetsTried += resets;
                    resetsAcknowledged += submit(replica, STEERED, Command.asking(action, now)) ? resets : 0;
                } catch (IllegalStateException | IllegalArgumentException refused) {
                    assertThat(refused)
                            .hasMessageMatching("(Cannot " + action.verb() + "|A pause must end in the future).*");
                }
            }
        }
    }

    private void churn(SimulatedReplica replica, Schedule schedule) {
        churnedMayBe.add(schedule);
        if (submit(replica, CHURNED, schedule.hasFires() ? put(replica, schedule) : Command.removing(now))) {
            churnedMayBe.retainAll(Set.of(schedule));
        }
    }

    private TaskAction pause() {
        return TaskAction.pause("ann", null, Nanos.toInstant(now + 5 * Nanos.SECOND), pick(PausedFires.values()));
    }

    private Command put(SimulatedReplica replica, Schedule schedule) {
        return Command.declaring(Command.Kind.PUT, replica.jobs.get(METHOD).declarationOfKey(schedule), now);
    }

    /** A key's command may be left waiting, as by a transaction whose replica dies just after its commit. */
    private boolean submit(SimulatedReplica replica, String instance, Command command) {
        ClusterJob job = replica.jobOf(instance);
        boolean isInTransaction = job.isKeyed && random.nextBoolean();
        return replica.attempt(() -> {
            if (isInTransaction) {
                replica.rows.store.addCommand(job.lane, instance, command.toText());
            } else {
                replica.rows.submit(job, instance, command);
            }
        });
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
