package dev.punctual.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded random operations, on the queue and on a sorted list. */
class DeadlineQueueFuzzTest {

    private static final int STEPS = 1_500;

    private final List<Timer> model = new ArrayList<>();
    private DeadlineQueue<Timer> queue;
    private Random random;
    private long now;

    /** The largest distance of this run, as a power of two, so that some runs stay dense and others span the range. */
    private int reach;

    static Stream<Arguments> clocksAndSeeds() {
        return LongStream.of(Long.MIN_VALUE, -(1L << 45) - 1, -1, 0, 1L << 60, Long.MAX_VALUE - (1L << 36))
                .boxed()
                .flatMap(start -> Stream.of(22, 27, 32, 42, 63).map(reach -> Arguments.of(start, reach)));
    }

    @ParameterizedTest(name = "from {0}, with distances up to 2^{1}")
    @MethodSource("clocksAndSeeds")
    void behavesAsASortedList(long start, int reach) {
        this.random = new Random(start * 31 + reach);
        this.reach = reach;
        this.now = start;
        this.queue = new DeadlineQueue<>(start);

        for (int step = 0; step < STEPS; step++) {
            actAtRandom();
            queue.checkInvariants();
            assertThat(queue.size()).isEqualTo(model.size());
            assertThat(queue.wakeTime()).isLessThanOrEqualTo(firstDeadline());
        }

        assertThat(queue.peek()).isSameAs(model.isEmpty() ? null : model.get(0));
        now = Long.MAX_VALUE;
        poll(Integer.MAX_VALUE);
        assertThat(queue.isEmpty()).isTrue();
    }

    private void actAtRandom() {
        switch (random.nextInt(17)) {
            case 0, 1, 2 -> add(Nanos.plus(now, distance()));
            case 3 -> add(Nanos.minus(now, distance()));
            case 4 -> add(model.isEmpty() ? Long.MAX_VALUE : anyTimer().deadline());
            case 5 -> addCrowd();
            case 6, 7 -> removeSome();
            case 8, 9 -> now = Nanos.plus(now, distance() >> 6);
            case 10 -> sleepAsAWorkerWould();
            case 11 -> queue.tidy();
            case 12 -> compareViews();
            case 13 -> streamInOrder();
            default -> poll(random.nextInt(40));
        }
    }

    private void add(long deadline) {
        Timer timer = new Timer();
        long wakeTimeBefore = queue.wakeTime();
        long announced = queue.add(timer, deadline);
        assertThat(queue.wakeTime()).isGreaterThanOrEqualTo(Math.min(wakeTimeBefore, announced));
        model.add(countDue(deadline), timer);
    }

    private void addCrowd() {
        if (model.size() < 400) {
            long base = Nanos.plus(now, distance());
            long spread = 1 + (distance() >> 4);
            random.longs(random.nextInt(200), 0, spread).forEach(offset -> add(Nanos.plus(base, offset)));
        }
    }

    /** Keeps the heap sorted and never empty, so that its entries travel along the array. */
    private void streamInOrder() {
        poll(Integer.MAX_VALUE);
        for (int left = random.nextInt(100); left > 0; left--) {
            add(now);
            poll(countDue(now) > 1 && random.nextInt(8) > 0 ? 1 : 0);
        }
    }

    private void removeSome() {
        for (int left = random.nextInt(12); left > 0 && !model.isEmpty(); left--) {
            Timer timer = anyTimer();
            model.remove(timer);
            assertThat(queue.remove(timer)).isTrue();
            assertThat(queue.remove(timer)).isFalse();
        }
    }

    private void poll(int limit) {
        for (int polled = 0; polled < limit; polled++) {
            Timer expected = countDue(now) > 0 ? model.remove(0) : null;
            assertThat(queue.pollDue(now)).isSameAs(expected);
            if (expected == null) {
                return;
            }
        }
    }

    private void sleepAsAWorkerWould() {
        if (queue.wakeTime() < Nanos.plus(now, distance())) {
            now = Math.max(now, queue.wakeTime());
            poll(Integer.MAX_VALUE);
            queue.tidy();
        }
    }

    private void compareViews() {
        int due = countDue(now);
        int limit = random.nextInt(100);
        assertThat(queue.countDue(now)).isEqualTo(due);
        assertThat(queue.firstDue(now, limit)).isEqualTo(model.subList(0, Math.min(due, limit)));
        if (queue.peekDue(now) != null) {
            assertThat(queue.earliest()).isEqualTo(firstDeadline());
        } else if (now != Long.MAX_VALUE) {
            assertThat(queue.earliest()).isGreaterThan(now);
        }
    }

    private int countDue(long time) {
        return (int) model.stream().takeWhile(timer -> timer.deadline() <= time).count();
    }

    private long firstDeadline() {
        return model.isEmpty() ? Long.MAX_VALUE : model.get(0).deadline();
    }

    private Timer anyTimer() {
        return model.get(random.nextInt(model.size()));
    }

    /** Even over the orders of magnitude, with the powers of two and their neighbours, where slots meet. */
    private long distance() {
        int bits = Math.max(1, reach - random.nextInt(random.nextBoolean() ? 8 : reach));
        long largest = -1L >>> (Long.SIZE - bits);
        return random.nextInt(8) == 0 ? Nanos.plus(largest, random.nextInt(3)) : random.nextLong() & largest;
    }
}
