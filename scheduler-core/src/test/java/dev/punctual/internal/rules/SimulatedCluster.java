package dev.punctual.internal.rules;

import static dev.punctual.internal.rules.StoredTask.at;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Replicas that share one task through a model of its row, second by second. The state machine and its codec are the real
 * ones. The model has the row's two counters, a claim that lapses after 25 s, and statements that are slow or whose reply
 * is lost. What the replicas really execute is noted apart from what they store, and the two are compared.
 */
final class SimulatedCluster {

    /** Mistakes that a driver could make, planted to show that the checks notice them. */
    enum Fault {
        NONE,
        NO_REVISION_CHECK,
        NO_VERSION_CHECK,
        CLAIM_TAKEN_EARLY,
        START_NOT_STORED,
        CRASH_TAKEN_FOR_SUCCESS
    }

    private static final int PERIOD = 10;
    private static final int HEARTBEAT = 5;
    private static final int LAPSE = 25;
    private static final int TROUBLE_ENDS = 300;
    private static final int END = 420;

    private record Row(String text, long wakeAt, boolean claimed, long heartbeat, long version, long revision) {}

    private record Opened(Row row, TaskState state, List<TaskEvent> events) {}

    /** What has been seen over many seeds, to show that the mishaps do happen. */
    final Map<String, Integer> seen = new TreeMap<>();

    private final Random random;
    private final Fault fault;
    private final TaskSettings settings;
    private final List<Replica> replicas = new ArrayList<>();
    private final Set<Instant> storedStarts = new HashSet<>();
    private final Map<Instant, Integer> executions = new HashMap<>();

    /** For each fire, how often a claim on it truly lapsed or a deploy cut it off. */
    private final Map<Instant, Integer> lapses = new HashMap<>();

    /** The fires whose run is stored as ended without having to have been executed: crashed for good, or interrupted. */
    private final Set<Instant> excused = new HashSet<>();

    private Row row;
    private long now;
    private int acceptedActions;
    private Opened operatorsCopy;

    SimulatedCluster(long seed, Fault fault) {
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.fault = fault;
        this.settings = new Tuning()
                .retry(1 + random.nextInt(2), 3)
                .catchUpLimit(3)
                .grace(4)
                .misfire(Misfire.values()[random.nextInt(3)])
                .onCrash(OnCrash.values()[random.nextInt(2)])
                .build();
        this.row = new Row(new StoredTask(Rig.cron(PERIOD), settings, 0).text(), 0, false, 0, 0, 0);
        IntStream.range(0, 2 + random.nextInt(3)).forEach(index -> replicas.add(new Replica("r" + index)));
    }

    void run() {
        for (now = 1; now <= END; now++) {
            Collections.shuffle(replicas, random);
            replicas.forEach(Replica::tick);
            operate();
        }
        now = END;
        TaskState last = open(row).state();
        TaskSnapshot end = last.snapshot(List.of(), 0);
        check(end.fires().due() == END / PERIOD, "every fire of the schedule is in the ledger");
        check(end.fires().started() == storedStarts.size(), "the ledger counts each started fire once");
        check(
                end.actions().stream()
                                .filter(action -> action.by().equals("ann"))
                                .count()
                        == acceptedActions,
                "no accepted action is lost");
        for (Instant due : storedStarts) {
            check(
                    executions.containsKey(due)
                            || excused.contains(due)
                            || (last.hasOpenRun() && due.isAfter(Rig.START.plusSeconds(TROUBLE_ENDS))),
                    "a started fire ran, or is shown as not run");
        }
    }

    private boolean happens(int oneIn, String mishap) {
        boolean happens = now < TROUBLE_ENDS && random.nextInt(oneIn) == 0;
        if (happens) {
            seen.merge(mishap, 1, Integer::sum);
        }
        return happens;
    }

    /** An action is read in one second and written in the next, so that it races the replicas. */
    private void operate() {
        if (operatorsCopy != null) {
            acceptedActions += write(operatorsCopy, false) == null ? 0 : 1;
            operatorsCopy = null;
        } else if ((acceptedActions < 8 && happens(40, "action"))
                || (now > TROUBLE_ENDS && now % 5 == 0 && row.text().contains("state true"))) {
            Opened opened = open(row);
            Kind kind = now > TROUBLE_ENDS ? Kind.RESUME : Kind.values()[random.nextInt(Kind.values().length)];
            boolean isRefused = kind == Kind.INTERRUPT
                    ? !opened.state().hasOpenRun()
                    : kind == Kind.REPLAY && opened.state().runs.isRepeatHeld();
            if (!isRefused) {
                opened.state()
                        .steer(
                                switch (kind) {
                                    case PAUSE ->
                                        TaskAction.pause(
                                                "ann",
                                                null,
                                                random.nextBoolean() ? null : Rig.START.plusSeconds(now + 20));
                                    case RESCHEDULE -> TaskAction.reschedule("ann", Rig.cron(PERIOD));
                                    case REPLAY -> TaskAction.replay("ann", Rig.START.minusSeconds(PERIOD), Rig.START);
                                    default -> TaskAction.of(kind, "ann");
                                });
                operatorsCopy = opened;
            }
        }
    }

    private Opened open(Row read) {
        List<TaskEvent> events = new ArrayList<>();
        TaskState state = StoredTask.open(read.text(), settings, events::add);
        if (read.claimed() && now - read.heartbeat() > 2 * HEARTBEAT) {
            state.settleAsDowntime(at(now));
        }
        state.settle(at(now), Contention.UNKNOWN);
        return new Opened(read, state, events);
    }

    /** Returns the row as written, or null if it has changed since it was read. */
    private Row write(Opened opened, boolean release) {
        Row read = opened.row();
        if ((read.version() != row.version() && fault != Fault.NO_VERSION_CHECK)
                || (read.revision() != row.revision() && fault != Fault.NO_REVISION_CHECK)) {
            return null;
        }
        boolean claimed = read.claimed() && !release;
        row = new Row(
                StateCodec.write(opened.state()),
                opened.state().wakeAt(),
                claimed,
                row.heartbeat(),
                row.version() + (claimed ? 0 : 1),
                row.revision() + 1);
        Fires fires = opened.state().record().fires();
        check(
                fires.waiting() >= 0
                        && fires.due() == fires.started() + fires.missed() + fires.skipped() + fires.waiting(),
                "the ledger balances");
        for (TaskEvent event : opened.events()) {
            if (event instanceof TaskEvent.Started start && start.lateness() != TaskEvent.Started.NO_FIRE) {
                check(storedStarts.add(start.due()), "no fire starts twice in the ledger");
            } else if (event instanceof TaskEvent.Steered steered
                    && steered.action().action().equals("interrupt")
                    && !opened.state().hasOpenRun()) {
                storedStarts.stream().max(Comparator.naturalOrder()).ifPresent(excused::add);
            } else if (event instanceof TaskEvent.Ended end
                    && end.run().outcome() == Outcome.CRASHED
                    && !opened.state().hasOpenRun()) {
                excused.add(end.run().due());
            }
        }
        return row;
    }

    private static void check(boolean holds, String promise) {
        if (!holds) {
            throw new AssertionError("Broken: " + promise);
        }
    }

    private final class Replica {

        private final String name;
        private long stillUntil;
        private Row held;
        private AttemptStart attempt;
        private long attemptEnd;

        /** A statement that has been sent, and reaches the database at the replica's next tick. */
        private Runnable inFlight;

        Replica(String name) {
            this.name = name;
        }

        void tick() {
            if (now < stillUntil) {
                return;
            }
            Runnable statement = inFlight;
            inFlight = null;
            if (happens(150, "kill")) {
                goAway();
            } else if (happens(150, "freeze")) {
                stillUntil = now + random.nextInt(45);
                inFlight = statement;
            } else if (statement != null) {
                statement.run();
            } else if (held == null) {
                poll();
            } else if (attempt != null && happens(40, "deploy")) {
                shutDown();
            } else {
                work();
            }
        }

        private void poll() {
            Row read = row;
            if (read.claimed()
                    && now - read.heartbeat() >= (fault == Fault.CLAIM_TAKEN_EARLY ? HEARTBEAT - 1 : LAPSE)) {
                takeOver(read);
            } else if (!read.claimed() && read.wakeAt() <= at(now).nanos()) {
                send(() -> {
                    if (row.version() == read.version()) {
                        row = new Row(row.text(), row.wakeAt(), true, now, row.version() + 1, row.revision());
                        held = happens(40, "lost reply") ? null : row;
                    }
                });
            }
        }

        private void takeOver(Row dead) {
            Opened opened = open(dead);
            boolean lapsed = now - dead.heartbeat() >= LAPSE;
            if (fault == Fault.CRASH_TAKEN_FOR_SUCCESS && opened.state().isInAttempt()) {
                opened.state().endAttempt(AttemptResult.SUCCESS);
            }
            Crash crash = opened.state().crash("Lapsed", true);
            send(() -> {
                if (write(opened, true) != null && crash != null && lapsed) {
                    lapses.merge(crash.run().due(), 1, Integer::sum);
                    seen.merge(crash.givenUp() ? "given up" : "take-over", 1, Integer::sum);
                }
            });
        }

        private void work() {
            if (attempt == null) {
                storeStart();
            } else if (now >= attemptEnd) {
                Opened opened = open(held);
                opened.state()
                        .endAttempt(
                                random.nextInt(4) == 0
                                        ? AttemptResult.failed(Outcome.FAILURE, null)
                                        : AttemptResult.SUCCESS);
                send(() -> {
                    if (write(opened, true) != null && !happens(40, "lost reply")) {
                        forget();
                    } else {
                        reread();
                    }
                });
            } else if (now % HEARTBEAT == 0 && row.version() == held.version()) {
                row = new Row(row.text(), row.wakeAt(), true, now, row.version(), row.revision());
            }
        }

        private void storeStart() {
            Opened opened = open(held);
            AttemptStart start = opened.state().start(name);
            send(() -> {
                Row written = fault == Fault.START_NOT_STORED && start != null && random.nextInt(9) == 0
                        ? row
                        : write(opened, start == null);
                if (written == null) {
                    reread();
                } else if (start == null || happens(40, "lost reply")) {
                    forget();
                } else {
                    held = written;
                    execute(start);
                }
            });
        }

        private void execute(AttemptStart start) {
            attempt = start;
            attemptEnd = now + random.nextInt(now < TROUBLE_ENDS && random.nextInt(5) == 0 ? 30 : 4);
            if (!start.manual() && start.number() == 1) {
                int times = executions.merge(start.due(), 1, Integer::sum);
                check(
                        times <= 1 + lapses.getOrDefault(start.due(), 0),
                        "a fire runs twice only after a lapsed claim or a shutdown");
                check(storedStarts.contains(start.due()), "a fire runs only once its start is stored");
            }
        }

        private void shutDown() {
            Opened opened = open(held);
            Crash crash = opened.state().crash("Shut down", false);
            opened.state().declare(Rig.cron(PERIOD), Duration.ZERO, settings);
            if (write(opened, true) != null && crash != null) {
                lapses.merge(crash.run().due(), 1, Integer::sum);
            }
            goAway();
        }

        private void send(Runnable statement) {
            if (happens(4, "slow statement")) {
                inFlight = statement;
                stillUntil = now + random.nextInt(4);
            } else {
                statement.run();
            }
        }

        private void reread() {
            if (row.version() == held.version()
                    || (fault == Fault.NO_VERSION_CHECK && row.text().contains("\nopen"))) {
                held = row;
            } else {
                forget();
            }
        }

        private void forget() {
            held = null;
            attempt = null;
        }

        private void goAway() {
            forget();
            stillUntil = now + random.nextInt(40);
        }
    }
}
