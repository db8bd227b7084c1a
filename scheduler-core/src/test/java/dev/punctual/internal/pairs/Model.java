package dev.punctual.internal.pairs;

import dev.punctual.internal.pairs.Features.Kind;
import dev.punctual.internal.pairs.Features.Plan;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;

/**
 * One task on one thread as the docs describe it, with every fire in a list. It uses no main code. Times are nanoseconds
 * since the epoch.
 *
 * <p>The docs leave ties open. At one instant a pause ends first, then a fire comes, then an attempt ends, and then a
 * fire starts before a request. A pause that holds fires takes in its last instant, as downtime does.
 */
final class Model {

    static final long SECOND = 1_000_000_000;
    static final long NEVER = Long.MAX_VALUE;

    /** In seconds. */
    static final long DAY = 86_400;

    /** A fire, and how many schedules came before its own. */
    record Fire(long instant, int era, boolean isOneOfASeries) {}

    record Start(long time, long due, int attempt, boolean manual) {
        @Override
        public String toString() {
            return "attempt %d at %s of the %s due at %s"
                    .formatted(
                            attempt,
                            Instant.EPOCH.plusNanos(time),
                            manual ? "manual run" : "fire",
                            Instant.EPOCH.plusNanos(due));
        }
    }

    record End(long due, String outcome, int attempts) {}

    private record Pause(long at, long until, boolean holds) {}

    private static final class OpenRun {
        long due;
        boolean manual;
        long began;
        int attempts;
        long attemptEnd = NEVER;
        long nextAttempt = NEVER;
        String outcome;
        boolean returns;
    }

    final List<Fire> fires = new ArrayList<>();
    final List<Start> starts = new ArrayList<>();
    final List<End> ends = new ArrayList<>();
    long now;
    int era;
    Plan declared;
    Plan plan;

    private final Features task;
    private final LongBinaryOperator dice;
    private final Map<String, Long> counts = new TreeMap<>();
    private final Deque<Long> waiting = new ArrayDeque<>();
    private final Deque<Long> replays = new ArrayDeque<>();
    private final Map<Features.Paused, Pause> pauses = new EnumMap<>(Features.Paused.class);

    private long next;
    /** The fire that would be next if the schedule had no end. */
    private long nextIfEndless;

    private long onlyFire;
    private long triggerAnswer;
    private boolean triggerIsToBeAsked;
    private OpenRun run;
    private boolean runWanted;
    private long askedAt;
    private long rivalUntil;

    /** For how many seconds the rival will keep the place that it waits for. */
    private long rivalWants;

    private long blockedUntil;
    private long backAt;
    private boolean down;
    private boolean awaitsNewSchedule;

    /** Takes dice that give a fire's jitter below a bound. */
    Model(Features task, long now, LongBinaryOperator dice) {
        this.task = task;
        this.now = now;
        this.dice = dice;
        declared = task.plan;
        plan = task.plan;
        begin();
        advanceTo(now);
    }

    /** Returns the counts that are not zero. {@code due} is the number of fires that the schedules have named. */
    Map<String, Long> ledger() {
        Map<String, Long> ledger = new TreeMap<>(counts);
        ledger.put("due", (long) fires.size());
        ledger.put("waiting", (long) waiting.size());
        ledger.values().removeIf(count -> count == 0);
        return ledger;
    }

    boolean isThreadFree() {
        return blockedUntil <= now && (run == null || run.attemptEnd == NEVER);
    }

    boolean hasPause(Features.Paused scope) {
        return pauses.containsKey(scope);
    }

    /** While a blocker has the thread, the docs leave open whether the task has asked for the place. */
    boolean takesRival() {
        return rivalUntil <= now && rivalWants == 0 && blockedUntil <= now;
    }

    boolean isFinished() {
        boolean hasNoMore = plan.kind() == Kind.ONCE || now > end(plan);
        return hasNoMore && next == NEVER && waiting.isEmpty() && run == null && !hasRequest();
    }

    boolean takesSchedule() {
        return plan.kind() != Kind.ONCE || !isFinished();
    }

    boolean takesReplay() {
        return !isFinished() && !isHeldBack();
    }

    void advanceTo(long time) {
        do {
            doWhatIsDue();
            now = Math.min(time, nextEvent());
        } while (now < time);
        doWhatIsDue();
    }

    void block(long seconds) {
        blockedUntil = now + seconds * SECOND;
    }

    void rival(long seconds) {
        rivalWants = seconds;
        if (isThreadFree()) {
            leavePlace();
        }
    }

    void pause(Features.Paused scope, long until, boolean holds) {
        pauses.put(scope, new Pause(now, until, holds));
        if (skipsFires() && plan.namesFires()) {
            dropWaiting("skipped");
        }
    }

    void resume(Features.Paused scope) {
        pauses.remove(scope);
    }

    void reschedule(Plan other) {
        if (isRenewal(other)) {
            boolean wasCutOff = next == NEVER && waiting.isEmpty() && !isInFireRun();
            plan = other;
            plan(plan.kind() == Kind.DELAY && wasCutOff ? firstAfterChange() : nextIfEndless);
            return;
        }
        admitJitteredFire();
        dropWaiting("skipped");
        follow(other);
    }

    void askForRun() {
        askedAt = hasRequest() ? askedAt : now;
        runWanted = true;
    }

    void askForReplays(List<Long> instants) {
        askedAt = hasRequest() ? askedAt : now;
        replays.addAll(instants);
    }

    /** Returns whether there was anything to interrupt. */
    boolean interrupt() {
        boolean hadWork = run != null || !replays.isEmpty();
        replays.clear();
        if (run != null) {
            boolean holdsThread = run.attemptEnd != NEVER;
            endRun(run.attempts == 0 ? null : "failure");
            if (holdsThread) {
                leavePlace();
                askTrigger();
            }
        }
        return hadWork;
    }

    /** Shuts down, cutting off the attempt, and starts a release that declares the plan. */
    void restart(long time, Plan anew) {
        long shutdown = now;
        blockedUntil = 0;
        rivalUntil = 0;
        rivalWants = 0;
        if (run != null && run.attemptEnd != NEVER) {
            crash();
        }
        down = true;
        backAt = time;
        awaitsNewSchedule = carriesFiresTo(anew);
        advanceTo(time);
        awaitsNewSchedule = false;
        declare(anew, shutdown);
        if (task.isWatched || (plan.kind() == Kind.ONCE && !task.isKey && run == null)) {
            admitJitteredFire();
            dropWaiting("downtime");
            era++;
            begin();
        }
        down = false;
    }

    /** Puts a declaration in force. If there was downtime, it began at the given time. */
    void declare(Plan anew, long shutdown) {
        if (carriesFiresTo(anew)) {
            admitJitteredFire();
            List<Long> kept = waiting.stream()
                    .filter(fire ->
                            plan.kind() == Kind.CRON && anew.kind() == Kind.CRON && cronAfter(anew, fire - 1) == fire)
                    .toList();
            long since = holdsFires() ? Math.min(shutdown, latestPause()) : shutdown;
            boolean onlyMoved = isAsIfDown()
                    && kept.isEmpty()
                    && (anew.kind() == Kind.RATE ? since <= end(anew) : cronAfter(anew, since) <= now);
            onlyMoved &= !waiting.isEmpty() && waiting.getFirst() >= start(anew) && waiting.getFirst() <= end(anew);
            kept = onlyMoved ? waiting.stream().limit(1).toList() : kept;
            waiting.removeAll(kept);
            dropWaiting(isAsIfDown() ? "downtime" : "skipped");
            follow(anew);
            waiting.addAll(kept);
            while (misfire().equals("fire-once") && waiting.size() > 1) {
                waiting.removeLast();
                count(reason());
            }
            loseByMisfire();
        } else if (!anew.equals(declared) && !anew.equals(plan)) {
            reschedule(anew);
        }
        declared = anew;
    }

    /** A rate or a delay that only gets another end, while neither end has passed, keeps its rhythm. */
    private boolean isRenewal(Plan other) {
        return plan.kind() != Kind.CRON
                && !other.equals(plan)
                && other.with(plan.terms()).equals(plan)
                && start(other) == start(plan)
                && Math.max(now, backAt) <= Math.min(end(other), end(plan));
    }

    private boolean carriesFiresTo(Plan anew) {
        return !isRenewal(anew)
                && !anew.equals(declared)
                && !anew.equals(plan)
                && anew.namesFires()
                && plan.namesFires();
    }

    private void begin() {
        long first = now + task.initialDelay * SECOND;
        plan(plan.kind() == Kind.CRON ? cronAfter(plan, first) : first);
        onlyFire = next;
        triggerAnswer = next;
    }

    private void follow(Plan other) {
        plan = other;
        era++;
        plan(
                switch (plan.kind()) {
                    case CRON -> cronAfter(plan, now);
                    case ONCE -> onlyFire;
                    default -> plan.kind() == Kind.DELAY && isInFireRun() ? NEVER : firstAfterChange();
                });
    }

    /** The bounds of a cron are applied before its fires move. */
    private void plan(long fire) {
        nextIfEndless = plan.kind() == Kind.CRON ? fire : Math.max(fire, start(plan));
        next = nextIfEndless > end(plan) ? NEVER : nextIfEndless;
    }

    private long nextEvent() {
        long oldest = waiting.isEmpty() ? NEVER : arrival(waiting.getFirst());
        return LongStream.of(
                        arrival(next),
                        oldest,
                        oldest == NEVER ? NEVER : oldest + task.grace * SECOND + 1,
                        pauses.values().stream().mapToLong(Pause::until).min().orElse(NEVER),
                        rivalUntil,
                        blockedUntil,
                        run == null ? NEVER : Math.min(run.attemptEnd, run.nextAttempt))
                .filter(time -> time > now)
                .min()
                .orElse(NEVER);
    }

    private void doWhatIsDue() {
        if (holdsFires()) {
            admitFires();
        }
        pauses.values().removeIf(pause -> pause.until() <= now);
        do {
            admitFires();
        } while (!down && useThread());
    }

    private void admitFires() {
        while (arrival(next) <= now) {
            admit();
        }
        loseByMisfire();
    }

    private void admit() {
        long fire = next;
        fires.add(new Fire(dueOf(fire), era, plan.namesFires()));
        plan(plan.kind() == Kind.RATE ? fire + period() : after(fire));
        // Another scheduler's lone fire is over only when that scheduler has called.
        if (task.isHoliday(dueOf(fire) / SECOND) && (plan.namesFires() || !task.isWatched || down)) {
            count("skipped");
            planAfter(arrival(fire));
        } else if (skipsFires() && plan.namesFires()) {
            count("skipped");
        } else {
            keepOrMiss(fire);
        }
    }

    /** A fire whose instant has passed is due, and a new schedule must not lose it to its jitter. */
    private void admitJitteredFire() {
        if (next <= now) {
            awaitsNewSchedule = true;
            admit();
            awaitsNewSchedule = false;
        }
    }

    private void keepOrMiss(long fire) {
        if (misfire().equals("fire-once") && (!waiting.isEmpty() || (isInFireRun() && !isAsIfDown()))) {
            count(reason());
        } else {
            waiting.add(fire);
        }
    }

    private void loseByMisfire() {
        int limit = isAsIfDown() && task.misfire.isEmpty() ? 1 : task.limit;
        while (!waiting.isEmpty()
                && ((misfire().equals("drop") && arrival(waiting.getFirst()) + task.grace * SECOND < now)
                        || (misfire().equals("catch-up") && limit > 0 && waiting.size() > limit))) {
            waiting.removeFirst();
            count(reason());
        }
    }

    private String misfire() {
        if (!plan.namesFires() || awaitsNewSchedule) {
            return "none";
        }
        return !task.misfire.isEmpty() ? task.misfire : plan.kind() == Kind.CRON ? "fire-once" : "catch-up";
    }

    private String reason() {
        return isAsIfDown() ? "downtime" : run != null ? "overrun" : "starved";
    }

    /** Takes one step that needs the thread, and says whether there was one. */
    private boolean useThread() {
        if (run != null && run.attemptEnd <= now) {
            endAttempt();
            leavePlace();
            askTrigger();
        } else if (!isThreadFree()) {
            return false;
        } else {
            return (rivalUntil <= now && (run != null ? repeatAttempt() : startRun())) || askTrigger();
        }
        return true;
    }

    private boolean askTrigger() {
        if (!triggerIsToBeAsked) {
            return false;
        }
        triggerIsToBeAsked = false;
        triggerAnswer += period();
        next = Math.max(now, triggerAnswer);
        return true;
    }

    private boolean repeatAttempt() {
        if (isHeldBack() ? !runWanted : run.nextAttempt > now) {
            return false;
        }
        runWanted &= !isHeldBack();
        startAttempt();
        return true;
    }

    /** A pause holds back further attempts, except those of a manual run that began in it. */
    private boolean isHeldBack() {
        return run != null
                && run.attemptEnd == NEVER
                && isPaused()
                && (run.attempts == 0 || !run.manual || run.began < latestPause());
    }

    private boolean isPaused() {
        return !pauses.isEmpty();
    }

    private long latestPause() {
        return pauses.values().stream().mapToLong(Pause::at).max().orElseThrow();
    }

    /** One pause that skips is enough. Another scheduler makes no late run, so nothing is held for it. */
    private boolean skipsFires() {
        return pauses.values().stream().anyMatch(pause -> !pause.holds() || task.isWatched);
    }

    private boolean holdsFires() {
        return isPaused() && !skipsFires();
    }

    private boolean isAsIfDown() {
        return down || holdsFires();
    }

    /** A rival that waits has the place before the task's next attempt. */
    private void leavePlace() {
        rivalUntil = now + rivalWants * SECOND;
        rivalWants = 0;
    }

    private boolean startRun() {
        long ready = waiting.isEmpty() || (isPaused() && !task.isWatched) ? NEVER : arrival(waiting.getFirst());
        if (ready <= (hasRequest() ? askedAt : now)) {
            long fire = waiting.removeFirst();
            if (task.isWatched && (isPaused() || task.isHoliday(fire / SECOND))) {
                count("skipped");
                planAfter(now);
            } else {
                count("started");
                onlyFire = plan.kind() == Kind.ONCE ? NEVER : onlyFire;
                open(dueOf(fire), false);
            }
        } else if (hasRequest()) {
            open(runWanted ? now : replays.removeFirst(), true);
            runWanted = false;
            askedAt = now;
        } else {
            return false;
        }
        return true;
    }

    private void open(long due, boolean manual) {
        run = new OpenRun();
        run.due = due;
        run.manual = manual;
        startAttempt();
    }

    private void startAttempt() {
        int index = starts.size();
        run.began = run.attempts == 0 ? now : run.began;
        run.nextAttempt = NEVER;
        run.attemptEnd = now + (task.timesOut(index) ? task.timeout : task.duration(index)) * SECOND;
        run.outcome = task.timesOut(index)
                ? "timeout"
                : task.fails(index) || task.reportsFailure(index) ? "failure" : "success";
        run.returns = !task.timesOut(index) && !task.fails(index);
        starts.add(new Start(now, run.due, ++run.attempts, run.manual));
    }

    private void endAttempt() {
        run.attemptEnd = NEVER;
        if (run.returns || run.attempts == task.maxAttempts) {
            endRun(run.outcome);
        } else {
            run.nextAttempt = now + ((task.backoff * SECOND) << (run.attempts - 1));
        }
    }

    private void crash() {
        if (task.abandons) {
            endRun("crashed");
            return;
        }
        ends.add(new End(run.due, "crashed", run.attempts));
        run.attempts = 0;
        run.attemptEnd = NEVER;
        run.nextAttempt = now;
    }

    private void endRun(String outcome) {
        if (outcome != null) {
            ends.add(new End(run.due, outcome, run.attempts));
        }
        if (!run.manual && plan.kind() != Kind.ONCE) {
            planAfter(now);
        }
        run = null;
    }

    /** Hears that a fire is over. */
    private void planAfter(long time) {
        switch (plan.kind()) {
            case DELAY -> plan(time + period());
            case TRIGGER -> triggerIsToBeAsked = true;
            case ONCE -> onlyFire = NEVER;
            default -> {}
        }
    }

    /** A trigger that names the past has its fire come now, under the instant that it named. */
    private long dueOf(long fire) {
        return plan.kind() == Kind.TRIGGER ? triggerAnswer : fire;
    }

    private long arrival(long fire) {
        if (fire == NEVER || task.jitter == 0) {
            return fire;
        }
        return fire + dice.applyAsLong(fire, Math.min(task.jitter * SECOND, after(fire) - fire));
    }

    private long after(long fire) {
        if (plan.kind() == Kind.CRON) {
            return cronAfter(plan, fire);
        }
        return plan.kind() == Kind.RATE && fire + period() <= end(plan) ? fire + period() : NEVER;
    }

    private long cronAfter(Plan cron, long time) {
        for (long second = time / SECOND + 1; second * SECOND <= end(cron); second++) {
            if (isFire(cron, second)) {
                return second * SECOND;
            }
        }
        return NEVER;
    }

    /** A second is a fire if one of the cron's stays there, or comes to it over nothing but holidays. */
    private boolean isFire(Plan cron, long second) {
        long step = cron.terms().direction() * DAY;
        if (step == 0) {
            return isNominal(cron, second);
        }
        if (task.isHoliday(second)) {
            return isNominal(cron, second)
                    && LongStream.rangeClosed(1, 31).allMatch(days -> task.isHoliday(second + days * step));
        }
        return LongStream.rangeClosed(0, 31)
                .map(days -> second - days * step)
                .takeWhile(from -> from == second || task.isHoliday(from))
                .anyMatch(from -> isNominal(cron, from));
    }

    private static boolean isNominal(Plan cron, long second) {
        long sinceStart = second - cron.terms().starts();
        return second % cron.period() == cron.phase()
                && sinceStart >= 0
                && sinceStart / cron.period() % cron.terms().every() == 0;
    }

    private static long start(Plan plan) {
        return plan.terms().starts() * SECOND;
    }

    private static long end(Plan plan) {
        return plan.terms().ends() == 0 ? NEVER : plan.terms().ends() * SECOND;
    }

    private long firstAfterChange() {
        return start(plan) > now ? start(plan) : now + period();
    }

    private long period() {
        return plan.period() * SECOND;
    }

    private boolean isInFireRun() {
        return run != null && !run.manual;
    }

    private boolean hasRequest() {
        return runWanted || !replays.isEmpty();
    }

    private void dropWaiting(String fate) {
        waiting.forEach(fire -> count(fate));
        waiting.clear();
    }

    private void count(String fate) {
        counts.merge(fate, 1L, Long::sum);
    }
}
