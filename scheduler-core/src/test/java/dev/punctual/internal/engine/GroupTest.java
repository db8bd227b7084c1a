package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.VirtualTime;
import dev.punctual.internal.forecast.Forecast;
import dev.punctual.internal.forecast.ForecastCache;
import dev.punctual.internal.forecast.ForecastWarning;
import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups in node scope, on four threads and a pool named "heavy". */
class GroupTest extends OnRig {

    private final List<Work.AttemptHandle> going = new ArrayList<>();
    private final Work deferring = attempt -> {
        attempt.defer();
        going.add(attempt);
    };

    private int running;
    private int mostRunning;
    private int ended;

    @BeforeEach
    void useFourThreads() {
        rig.close();
        PoolSettings four = PoolSettings.fixed(4, Thread::new);
        rig = new Rig(new EngineSettings(
                four, Map.of("heavy", four), Thread::new, name -> Thread::new, seconds(2), seconds(1)));
    }

    @Test
    void theLimitHoldsAcrossPoolsDedicatedThreadsAndKeys() {
        rig.add("main", Schedule.ONCE, ledger(2), counted(10));
        rig.add("pooled", Schedule.ONCE, ledger(2).pool("heavy"), counted(10));
        rig.add("own", Schedule.ONCE, ledger(2).dedicated(), counted(10));
        KeyTasks keys = rig.engine.keysOf("tenant");
        List.of("a", "b", "c").forEach(key -> keys.put(key(key, Schedule.ONCE, ledger(2), counted(10))));
        rig.advance(30);

        assertThat(mostRunning).isEqualTo(2);
        assertThat(ended).isEqualTo(6);
    }

    @Test
    void aFireThatWaitsHoldsNoThreadAndThoseLostAreBlamedOnTheHolder() {
        holdFor(35);
        IntStream.range(0, 5).forEach(index -> rig.add("waiter" + index, cron(10), ledger(1), taking(0)));
        rig.add("outsider", cron(1), taking(0));
        rig.advance(15);
        assertThat(rig.snapshot("waiter0").state()).isEqualTo(TaskSnapshot.State.WAITING);
        assertThat(rig.snapshot("waiter0").blockedBy()).containsExactly("holder");
        assertThat(group().holders()).containsExactly("holder");
        assertThat(group().waiting()).hasSize(5);
        rig.advance(20);

        assertThat(rig.starts("waiter4")).containsExactly(35L);
        assertThat(rig.snapshot("waiter4").fires().missed(STARVED)).isEqualTo(2);
        assertThat(rig.snapshot("waiter4").blockedBy()).containsExactly("holder");
        assertThat(rig.starts("outsider")).hasSize(35);
        assertThat(log).isEmpty();
    }

    @Test
    void metersAndFindingsSeeWhatAKeyLosesWhileItStillWaits() {
        holdFor(100);
        KeyTasks keys = rig.engine.keysOf("tenant");
        keys.put(key("a", cron(10), ledger(1), taking(0)));
        rig.advance(35);

        assertThat(keys.counts(Duration.ZERO).missed(STARVED)).isEqualTo(2);
        assertThat(keys.suspects(0, null).keys()).extracting(ManagedTask::name).containsExactly("tenant.a");
    }

    @Test
    void aKeyIsListedAsTheHolderAndItsMethodIsBlamed() {
        rig.engine.keysOf("tenant").put(key("a", Schedule.ONCE, ledger(1), taking(10)));
        addWaiter("waiter");
        rig.advance(5);

        assertThat(group().holders()).containsExactly("tenant.a");
        assertThat(rig.snapshot("waiter").blockedBy()).containsExactly("tenant");
    }

    @Test
    void membersThatAreAlwaysBehindTakeTurns() {
        rig.add("first", rate(1), ledger(1), taking(5));
        rig.add("second", rate(1), ledger(1), taking(5));
        rig.add("rare", Schedule.ONCE, 12, ledger(1), taking(5));
        rig.advance(30);

        assertThat(rig.starts("first")).containsExactly(0L, 10L, 25L);
        assertThat(rig.starts("second")).containsExactly(5L, 15L, 30L);
        assertThat(rig.starts("rare")).containsExactly(20L);
    }

    @Test
    void aRunThatGoesOnPastItsTimeoutKeepsItsPlace() {
        rig.add("holder", Schedule.ONCE, ledger(1).timeout(5), attempt -> {
            try {
                VirtualTime.sleep(seconds(60));
            } catch (InterruptedException interrupt) {
                VirtualTime.sleep(seconds(20));
                throw interrupt;
            }
        });
        addWaiter("waiter");
        rig.advance(60);

        assertThat(rig.snapshot("holder").recentRuns().get(0).outcome()).isEqualTo(Outcome.TIMEOUT);
        assertThat(rig.starts("waiter")).containsExactly(25L);
    }

    @Test
    void workThatGoesOnElsewhereKeepsItsPlace() {
        rig.add("holder", cron(10), ledger(1), deferring);
        rig.add("waiter", Schedule.ONCE, 11, ledger(1), taking(0));
        rig.advance(35);
        going.get(0).defer().end();
        rig.advance(0);

        assertThat(rig.starts("holder")).containsExactly(10L);
        assertThat(rig.starts("waiter")).containsExactly(35L);
    }

    @Test
    void aHolderThatIsCancelledKeepsItsPlaceAndAWaiterGivesUpItsTurn() {
        Future<?> holder = holdFor(10);
        Future<?> cancelled = addWaiter("cancelled");
        addWaiter("next");
        rig.advance(5);
        holder.cancel(false);
        cancelled.cancel(false);
        assertThat(group().waiting()).containsExactly("next");
        rig.advance(10);

        assertThat(rig.starts("cancelled")).isEmpty();
        assertThat(rig.starts("next")).containsExactly(10L);
        assertThat(group().holders()).isEmpty();
    }

    @Test
    void aWaiterThatIsPausedGivesUpItsTurnAndAsksAgainWhenResumed() {
        holdFor(10);
        addWaiter("paused");
        addWaiter("next");
        rig.advance(5);
        rig.steer("paused", Kind.PAUSE);
        rig.advance(6);
        rig.steer("paused", Kind.RESUME);
        rig.advance(10);

        assertThat(rig.starts("next")).containsExactly(10L);
        assertThat(rig.starts("paused")).containsExactly(13L);
    }

    @Test
    void aLimitThatIsRaisedLetsWaitersInAtOnce() {
        holdFor(100);
        addWaiter("first");
        addWaiter("second");
        rig.advance(5);
        List.of("holder", "first", "second").forEach(name -> refresh(name, ledger(2)));
        rig.advance(10);

        assertThat(rig.starts("first")).containsExactly(5L);
        assertThat(rig.starts("second")).containsExactly(8L);
    }

    @Test
    void aWaiterThatChangesGroupKeepsToTheNewOne() {
        holdFor(10);
        rig.add("other", Schedule.ONCE, new Tuning().group("mail", 1), taking(20));
        addWaiter("moved");
        addWaiter("freed");
        rig.advance(5);
        refresh("moved", new Tuning().group("mail", 1));
        refresh("freed", new Tuning());
        rig.advance(20);

        assertThat(rig.starts("freed")).containsExactly(5L);
        assertThat(rig.starts("moved")).containsExactly(20L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunCountsInTheGroupThatItsTaskJoinsMeanwhile(boolean hadGroup) {
        rig.add("holder", Schedule.ONCE, hadGroup ? new Tuning().group("mail", 1) : new Tuning(), taking(10));
        rig.add("new", Schedule.ONCE, 6, ledger(1), taking(0));
        rig.add("old", Schedule.ONCE, 6, new Tuning().group("mail", 1), taking(0));
        rig.advance(5);
        refresh("holder", ledger(1));
        rig.advance(10);

        assertThat(rig.starts("new")).containsExactly(10L);
        assertThat(rig.starts("old")).containsExactly(hadGroup ? 10L : 6L);
        assertThat(rig.engine.fleet().groups())
                .allMatch(group -> group.holders().isEmpty());
    }

    @Test
    void aTaskThatIsMovedOutOfAPausedGroupRunsAgain() {
        rig.add("moved", cron(10), ledger(1), taking(0));
        rig.engine.fleet().steerGroup(ledger(1).build().group(), TaskAction.of(Kind.PAUSE, "ann"));
        rig.advance(15);

        refresh("moved", new Tuning());
        rig.advance(20);

        assertThat(rig.starts("moved")).containsExactly(20L, 30L);
        assertThat(rig.snapshot("moved").fires().skipped()).isOne();
    }

    @Test
    void thousandsOfWaitersRunInTurnThoughThoseBeforeThemHaveLostTheirFires() {
        holdFor(10);
        KeyTasks keys = rig.engine.keysOf("tenant");
        for (int index = 0; index < 5_000; index++) {
            keys.put(key("dropped" + index, rate(3600), ledger(1).misfire(TaskSettings.Misfire.DROP), counted(0)));
        }
        List<Integer> order = new ArrayList<>();
        IntStream.range(0, 5_000)
                .forEach(index -> keys.put(key("kept" + index, Schedule.ONCE, ledger(1), attempt -> order.add(index))));
        rig.advance(10);

        assertThat(ended).isZero();
        assertThat(order).hasSize(5_000).isSorted();
        assertThat(group().holders()).isEmpty();
    }

    @Test
    void theForecastPlaysAGroupAcrossPoolsAndRecommendsNoThreadForIt() throws InterruptedException {
        rig.add("export", cron(3600), ledger(1).pool("heavy").expected(300), taking(300));
        rig.add("sync", cron(60, 30), ledger(1).expected(1), taking(1));
        rig.add("audit", cron(3600, 1800), ledger(1).expected(200), taking(200));

        Forecast forecast = Forecaster.forecast(rig.engine, seconds(4000), null);
        ForecastWarning warning = new ForecastWarning(rig.engine, new ForecastCache(rig.engine), Thread::new);
        warning.lookSoon();
        rig.advance(4000);
        warning.close();

        Forecast.Task sync = forecast.tasks().get(2);
        assertThat(sync.fires()).isEqualTo(rig.snapshot("sync").fires());
        assertThat(sync.fires().missed(STARVED)).isEqualTo(6);
        assertThat(sync.blockedBy()).containsExactly("audit", "export");
        assertThat(forecast.recommendedPoolSize()).isOne();
        assertThat(log)
                .singleElement()
                .asString()
                .contains("holds its place in the group 'ledger'")
                .endsWith("raise scheduling.groups.ledger.limit.");
    }

    @Test
    void theForecastLetsWorkThatGoesOnElsewhereKeepItsPlace() {
        rig.add("async", cron(600), ledger(1).expected(100), deferring);
        rig.add("sync", cron(20, 10), ledger(1).expected(0), taking(0));
        rig.add("outsider", cron(5), new Tuning().expected(0), taking(0));
        rig.advance(601);

        assertThat(Forecaster.forecast(rig.engine, seconds(900), 1).tasks())
                .extracting(task -> task.name() + " " + task.fires().missed())
                .containsExactly("async 0", "outsider 0", "sync 8");
    }

    @Test
    void aSecondSchedulerCannotBringAGroupIntoAnotherScope() {
        rig.engine.fleet().declare("post", ledger(1).build(), TaskSettings.Scope.CLUSTER);
        try (Rig second = new Rig(1)) {
            second.add("close", cron(10), ledger(1), taking(0));

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> rig.engine.include(second.engine, "second"))
                    .withMessageContaining("'post' in cluster scope and 'close' in node scope");
        }
    }

    @Test
    void aWaiterThatCouldNotBeToldOfItsPlaceIsToldAgain() {
        AtomicBoolean isBroken = new AtomicBoolean();
        holdFor(100);
        addWaiter("waiter");
        rig.advance(5);
        rig.task("waiter")
                .redeclare(before -> before.with(ledger(1).maxSilence(1).build()));
        rig.engine.onEvent((name, entry) -> {
            if (name.equals("waiter") && isBroken.getAndSet(false)) {
                throw new OutOfMemoryError("in a test");
            }
        });
        rig.advance(5);

        isBroken.set(true);
        assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(() -> refresh("holder", ledger(2)));
        refresh("holder", ledger(2));
        rig.advance(1);

        assertThat(rig.starts("waiter")).containsExactly(10L);
    }

    private static Tuning ledger(int limit) {
        return new Tuning().group("ledger", limit);
    }

    private static TaskSpec key(String key, Schedule schedule, Tuning tuning, Work work) {
        return new TaskSpec("tenant." + key, schedule, Duration.ZERO, tuning.build(), false, work);
    }

    private Future<?> holdFor(long seconds) {
        return rig.add("holder", Schedule.ONCE, ledger(1), taking(seconds));
    }

    private Future<?> addWaiter(String name) {
        return rig.add(name, Schedule.ONCE, 1, ledger(1), taking(3));
    }

    private void refresh(String name, Tuning tuning) {
        rig.task(name).redeclare(before -> before.with(tuning.build()));
    }

    private Fleet.GroupStatus group() {
        return rig.engine.fleet().groups().get(0);
    }

    private Work counted(long duration) {
        return attempt -> {
            mostRunning = Math.max(mostRunning, ++running);
            VirtualTime.sleep(seconds(duration));
            running--;
            ended++;
        };
    }
}
