package dev.punctual;

import static dev.punctual.Waits.PATIENCE_SECONDS;
import static dev.punctual.Waits.await;
import static dev.punctual.Waits.awaitCollected;
import static dev.punctual.Waits.result;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a {@link ScheduledExecutorService} promises. It also runs on the JDK's, which checks the suite itself. */
@Timeout(2 * PATIENCE_SECONDS)
abstract class ExecutorContract {

    private static final Runnable NOTHING = () -> {};
    private static final IOException FAILURE = new IOException("expected");
    private static final Callable<String> FAILING = () -> {
        throw FAILURE;
    };

    private final Blocker blocker = new Blocker();
    private ScheduledExecutorService executor;

    abstract ScheduledExecutorService create(int poolSize);

    @BeforeEach
    void start() {
        executor = create(1);
    }

    @AfterEach
    void stop() throws InterruptedException {
        blocker.release();
        executor.shutdownNow();
        assertTerminates();
    }

    @Test
    void futuresGiveResults() {
        assertThat(result(executor.schedule(() -> "called", 1, MILLISECONDS))).isEqualTo("called");
        assertThat(result(executor.schedule(NOTHING, 1, MILLISECONDS))).isNull();
        assertThat(result(executor.submit(NOTHING, "given"))).isEqualTo("given");
        assertThat(result(executor.submit(NOTHING))).isNull();
    }

    @Test
    void anExceptionThatIsReturnedIsAResult() {
        assertThat(result(executor.submit(() -> FAILURE))).isSameAs(FAILURE);
    }

    @Test
    void workThatIsBothRunnableAndCallableIsUsedAsItWasGiven() {
        class Both implements Runnable, Callable<String> {
            @Override
            public void run() {}

            @Override
            public String call() {
                return "called";
            }
        }
        assertThat(result(executor.submit((Runnable) new Both()))).isNull();
        assertThat(result(executor.submit((Callable<String>) new Both()))).isEqualTo("called");
    }

    @Test
    void aFailureGoesToTheFutureAndTheWorkerGoesOn() {
        Future<String> future = executor.submit(FAILING);
        executor.execute(() -> {
            throw new StackOverflowError("expected");
        });

        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(future::get)
                .withCause(FAILURE);
        assertThat(future).isDone().isNotCancelled();
        assertThat(result(executor.submit(() -> "next"))).isEqualTo("next");
    }

    @Test
    void noTaskStartsEarly() {
        List<Future<Long>> lateness = new ArrayList<>();
        for (long micros = 0; micros < 100_000; micros += 331) {
            long due = System.nanoTime() + MICROSECONDS.toNanos(micros);
            lateness.add(executor.schedule(() -> System.nanoTime() - due, micros, MICROSECONDS));
        }

        assertThat(lateness).allSatisfy(late -> assertThat(result(late)).isNotNegative());
    }

    @Test
    void tasksStartInTheOrderOfTheirFutures() {
        occupyTheWorker();
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<ScheduledFuture<?>> futures = IntStream.range(0, 200)
                .<ScheduledFuture<?>>mapToObj(id -> executor.schedule(() -> order.add(id), id * 37 % 20, MILLISECONDS))
                .toList();
        blocker.release();
        futures.forEach(Waits::result);

        assertThat(order.stream().map(futures::get).toList())
                .isEqualTo(futures.stream().sorted().toList());
    }

    @Test
    void tasksWithNoDelayOrANegativeOneStartInOrderOfArrival() {
        occupyTheWorker();
        List<Long> order = new CopyOnWriteArrayList<>();
        List<Long> delays = List.of(0L, -1L, Long.MIN_VALUE, 0L, -1_000L);
        delays.forEach(delay -> executor.schedule(() -> order.add(delay), delay, DAYS));
        blocker.release();
        result(executor.submit(NOTHING));

        assertThat(order).isEqualTo(delays);
    }

    @Test
    void theLongestDelayHoldsUpNoOtherTask() {
        occupyTheWorker();
        Future<?> overdue = executor.submit(NOTHING);
        ScheduledFuture<?> never = executor.schedule(NOTHING, Long.MAX_VALUE, DAYS);
        blocker.release();

        result(overdue);
        result(executor.schedule(NOTHING, 1, MILLISECONDS));
        assertThat(never.isDone()).isFalse();
        assertThat(never.getDelay(DAYS)).isGreaterThan(100 * 365);
    }

    @Test
    void theLongestPeriodGivesOneRun() {
        AtomicInteger runs = new AtomicInteger();
        executor.scheduleAtFixedRate(runs::incrementAndGet, 0, Long.MAX_VALUE, NANOSECONDS);
        executor.scheduleWithFixedDelay(runs::incrementAndGet, 0, Long.MAX_VALUE, NANOSECONDS);

        assertThat(result(executor.schedule(runs::get, 5, MILLISECONDS))).isEqualTo(2);
    }

    @Test
    void futuresTellAndCompareTheirDelays() {
        ScheduledFuture<?> later = executor.schedule(NOTHING, 2, HOURS);
        ScheduledFuture<?> sooner = executor.schedule(NOTHING, 1, HOURS);
        ScheduledExecutorService other = create(1);
        ScheduledFuture<?> between = other.schedule(NOTHING, 90, MINUTES);
        other.shutdownNow();

        assertThat(sooner.getDelay(MINUTES)).isBetween(58L, 60L);
        assertThat(Stream.of(later, between, sooner).sorted().toList()).isEqualTo(List.of(sooner, between, later));
        assertThat(List.of(sooner.compareTo(later), later.compareTo(sooner))).containsExactly(-1, 1);
    }

    @Test
    void everyThreadOfThePoolRunsATaskAtOnce() {
        executor.shutdown();
        executor = create(4);
        CountDownLatch together = new CountDownLatch(4);
        Runnable meet = () -> {
            together.countDown();
            await(together);
        };

        Stream.generate(() -> executor.schedule(meet, 5, MILLISECONDS))
                .limit(4)
                .toList()
                .forEach(Waits::result);
    }

    @Test
    void aCancelledTaskNeverRuns() {
        occupyTheWorker();
        AtomicInteger runs = new AtomicInteger();
        Future<?> future = executor.submit(runs::incrementAndGet);

        assertThat(future.cancel(false)).isTrue();
        assertThat(future.cancel(true)).isFalse();
        blocker.release();

        assertThat(result(executor.submit(runs::get))).isZero();
        assertThat(future).isDone().isCancelled();
        assertThatExceptionOfType(CancellationException.class).isThrownBy(future::get);
    }

    @Test
    void aFinishedTaskCannotBeCancelled() {
        Future<String> future = executor.submit(() -> "done");
        result(future);

        assertThat(future.cancel(true)).isFalse();
        assertThat(result(future)).isEqualTo("done");
    }

    @Test
    void cancelFreesTheWorkAndTheFutureAtOnce() {
        occupyTheWorker();
        Runnable work = new Blocker();
        Future<?> future = executor.schedule(work, 1, HOURS);
        WeakReference<?> workReference = new WeakReference<>(work);
        work = null;

        future.cancel(false);
        awaitCollected(workReference);
        WeakReference<?> futureReference = new WeakReference<>(future);
        future = null;
        awaitCollected(futureReference);
    }

    @Test
    void anIdleWorkerKeepsNoResult() {
        awaitCollected(new WeakReference<>(result(executor.submit(Object::new))));
    }

    @Test
    void cancelWithoutInterruptLetsTheRunFinish() {
        Future<?> running = occupyTheWorker();

        assertThat(running.cancel(false)).isTrue();
        assertThatExceptionOfType(CancellationException.class).isThrownBy(running::get);
        blocker.release();

        assertThat(blocker.wasInterrupted()).isFalse();
        result(executor.submit(NOTHING));
        assertThat(running).isCancelled();
    }

    @Test
    void cancelWithInterruptStopsTheRun() {
        assertThat(occupyTheWorker().cancel(true)).isTrue();

        assertThat(blocker.wasInterrupted()).isTrue();
    }

    @Test
    void anInterruptNeverReachesTheNextTask() {
        for (int round = 0; round < 2_000; round++) {
            Future<?> target = executor.submit(
                    round % 2 == 0 ? NOTHING : () -> Thread.currentThread().interrupt());
            Future<Boolean> next = executor.submit(Thread::interrupted);
            target.cancel(true);

            assertThat(result(next)).isFalse();
        }
    }

    @Test
    void getTimesOutAndCanBeInterrupted() {
        Future<?> future = executor.schedule(NOTHING, 1, HOURS);

        assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> future.get(1, MILLISECONDS));
        assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> future.get(Long.MIN_VALUE, DAYS));
        assertInterruptible(future::get);
    }

    @Test
    void everyWaiterGetsTheResult() {
        occupyTheWorker();
        Future<String> future = executor.submit(() -> "shared");
        List<FutureTask<String>> waiters = Stream.generate(() -> new FutureTask<String>(future::get))
                .limit(3)
                .toList();
        waiters.forEach(Waits::startAndAwaitBlocked);
        blocker.release();

        assertThat(waiters).allSatisfy(waiter -> assertThat(result(waiter)).isEqualTo("shared"));
    }

    @Test
    void aFixedRateKeepsToItsPlanAndAFixedDelayCountsFromTheEnd() {
        Blocker second = new Blocker();
        ScheduledFuture<?> delay = executor.scheduleWithFixedDelay(blocker, 0, 1, HOURS);
        ScheduledFuture<?> rate = executor.scheduleAtFixedRate(second, 0, 1, HOURS);
        blocker.awaitStart();
        blocker.release();
        second.awaitStart();
        second.release();
        result(executor.submit(NOTHING));

        // The fixed rate was queued later and ended later, yet its next deadline is the earlier.
        assertThat(rate.compareTo(delay)).isNegative();
        assertThat(rate.getDelay(MINUTES)).isBetween(58L, 60L);
    }

    @Test
    void aPeriodicTaskNeverOverlapsItselfAndEndsWhenItThrows() {
        executor.shutdown();
        executor = create(3);
        IntStream.range(0, 3).forEach(unused -> executor.execute(NOTHING));
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger runs = new AtomicInteger();
        Runnable work = () -> {
            assertThat(inside.incrementAndGet()).isOne();
            Thread.yield();
            inside.decrementAndGet();
            if (runs.incrementAndGet() == 100) {
                throw new IllegalStateException("expected");
            }
        };
        Future<?> future = executor.scheduleAtFixedRate(work, 0, 1, NANOSECONDS);

        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(future::get)
                .withCauseInstanceOf(IllegalStateException.class);
        assertThat(result(executor.schedule(runs::get, 2, MILLISECONDS))).isEqualTo(100);
    }

    @Test
    void aPeriodicTaskCancelledDuringARunDoesNotRunAgain() {
        Future<?> future = executor.scheduleWithFixedDelay(blocker, 0, 1, NANOSECONDS);
        blocker.awaitStart();
        future.cancel(false);
        blocker.release();

        assertThat(result(executor.schedule(blocker::runs, 2, MILLISECONDS))).isOne();
    }

    @Test
    void invokeAllWaitsForEveryOutcome() throws InterruptedException {
        List<Future<String>> futures = executor.invokeAll(List.of(() -> "first", FAILING, () -> "last"));

        assertThat(futures).hasSize(3).allMatch(Future::isDone).noneMatch(Future::isCancelled);
        assertThat(result(futures.get(2))).isEqualTo("last");
        assertThatExceptionOfType(ExecutionException.class).isThrownBy(futures.get(1)::get);
        assertThat(executor.invokeAll(List.<Callable<String>>of())).isEmpty();
    }

    @Test
    void invokeAllCancelsWhatIsLeftAtTheTimeout() throws InterruptedException {
        occupyTheWorker();

        assertThat(executor.invokeAll(List.of(FAILING, FAILING), 1, MILLISECONDS))
                .hasSize(2)
                .allMatch(Future::isCancelled);
    }

    @Test
    void invokeAnyGivesASuccessAndInterruptsTheRest() throws Exception {
        executor.shutdown();
        executor = create(2);
        Callable<String> slow = () -> {
            blocker.run();
            return "slow";
        };
        Callable<String> quick = () -> {
            blocker.awaitStart();
            return "quick";
        };

        assertThat(executor.invokeAny(List.of(FAILING, slow, quick))).isEqualTo("quick");
        assertThat(blocker.wasInterrupted()).isTrue();
    }

    @Test
    void invokeAnyFailsIfEveryTaskDoes() {
        Callable<String> cancelled = () -> {
            throw new CancellationException();
        };

        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(() -> executor.invokeAny(List.of(FAILING, FAILING)))
                .withCause(FAILURE);
        assertThatExceptionOfType(ExecutionException.class)
                .isThrownBy(() -> executor.invokeAny(List.of(cancelled)))
                .withCauseInstanceOf(CancellationException.class);
    }

    @Test
    void invocationsTimeOutAndCanBeInterrupted() {
        occupyTheWorker();

        assertThatExceptionOfType(TimeoutException.class)
                .isThrownBy(() -> executor.invokeAny(List.of(FAILING), 1, MILLISECONDS));
        assertInterruptible(() -> executor.invokeAny(List.of(FAILING)));
        assertInterruptible(() -> executor.invokeAll(List.of(FAILING)));
    }

    @Test
    void shutdownRunsDelayedTasksAndCancelsPeriodicOnes() throws InterruptedException {
        Future<?> running = executor.scheduleAtFixedRate(blocker, 0, 1, NANOSECONDS);
        blocker.awaitStart();
        Future<?> queued = executor.scheduleWithFixedDelay(NOTHING, 1, 1, HOURS);
        Future<String> delayed = executor.schedule(() -> "ran", 5, MILLISECONDS);

        executor.shutdown();
        assertThat(executor.isShutdown()).isTrue();
        assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();
        assertThat(executor.isTerminated()).isFalse();
        blocker.release();

        assertTerminates();
        assertThat(blocker.wasInterrupted()).isFalse();
        assertThat(result(delayed)).isEqualTo("ran");
        assertThat(List.of(running, queued)).allMatch(Future::isCancelled);
    }

    @Test
    void cancellingTheLastTaskAfterShutdownTerminates() throws InterruptedException {
        Future<?> far = executor.schedule(NOTHING, 1, HOURS);
        executor.shutdown();
        far.cancel(false);

        assertTerminates();
    }

    @Test
    void anUnusedExecutorTerminatesAtOnce() {
        assertThat(executor.isShutdown()).isFalse();
        assertInterruptible(() -> executor.awaitTermination(1, HOURS));
        executor.shutdown();

        assertThat(executor.isTerminated()).isTrue();
    }

    @Test
    void shutdownNowInterruptsAndReturnsWhatWasQueued() throws InterruptedException {
        occupyTheWorker();
        Future<?> due = executor.submit(NOTHING);
        Future<?> periodic = executor.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);
        executor.schedule(NOTHING, 1, HOURS).cancel(false);

        List<Object> queued = List.copyOf(executor.shutdownNow());

        assertThat(queued).containsExactlyInAnyOrder(due, periodic);
        assertThat(blocker.wasInterrupted()).isTrue();
        assertTerminates();
        assertThat(due.cancel(false)).isTrue();
    }

    @Test
    void everyWayInIsRejectedAfterShutdown() {
        executor.shutdown();

        assertEachThrows(
                RejectedExecutionException.class,
                () -> executor.execute(NOTHING),
                () -> executor.submit(NOTHING),
                () -> executor.submit(FAILING),
                () -> executor.schedule(NOTHING, 1, SECONDS),
                () -> executor.schedule(FAILING, 1, SECONDS),
                () -> executor.scheduleAtFixedRate(NOTHING, 1, 1, SECONDS),
                () -> executor.scheduleWithFixedDelay(NOTHING, 1, 1, SECONDS),
                () -> executor.invokeAll(List.of(FAILING)),
                () -> executor.invokeAny(List.of(FAILING)));
    }

    @Test
    void nullsAreRefused() {
        assertEachThrows(
                NullPointerException.class,
                () -> executor.execute(null),
                () -> executor.submit((Runnable) null),
                () -> executor.submit(null, "result"),
                () -> executor.submit((Callable<?>) null),
                () -> executor.schedule(NOTHING, 1, null),
                () -> executor.scheduleAtFixedRate(null, 1, 1, SECONDS),
                () -> executor.scheduleWithFixedDelay(NOTHING, 1, 1, null),
                () -> executor.invokeAll(null),
                () -> executor.invokeAll(Arrays.asList(FAILING, null)),
                () -> executor.invokeAny(List.of(FAILING), 1, null));
        assertThatNullPointerException()
                .isThrownBy(() -> executor.submit(NOTHING).get(1, null));
    }

    @Test
    void periodsMustBePositiveAndInvokeAnyNeedsATask() {
        assertEachThrows(
                IllegalArgumentException.class,
                () -> executor.scheduleAtFixedRate(NOTHING, 1, 0, SECONDS),
                () -> executor.scheduleWithFixedDelay(NOTHING, 1, -1, SECONDS),
                () -> executor.invokeAny(List.<Callable<String>>of()));
        assertThatIllegalArgumentException().isThrownBy(() -> create(-1));
    }

    private Future<?> occupyTheWorker() {
        Future<?> future = executor.submit(blocker);
        blocker.awaitStart();
        return future;
    }

    private void assertTerminates() throws InterruptedException {
        assertThat(executor.awaitTermination(PATIENCE_SECONDS, SECONDS)).isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }

    private static void assertInterruptible(ThrowingCallable wait) {
        Thread.currentThread().interrupt();
        assertThatExceptionOfType(InterruptedException.class).isThrownBy(wait);
    }

    private static void assertEachThrows(Class<? extends Throwable> type, ThrowingCallable... calls) {
        assertThat(calls).allSatisfy(call -> assertThatExceptionOfType(type).isThrownBy(call));
    }
}
