package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.PlaceStore;
import dev.punctual.spring.internal.cluster.store.PlaceStore.Place;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The groups of a cluster, as one replica takes part in them. It has no thread, and any thread may call it.
 *
 * <p>A claim takes a place just before its attempt, and has it for as long as the claim stands, so neither the end of a
 * run nor a takeover need free it. A task or method that finds none joins a queue in the same table, and this replica
 * claims no more of its rows until its turn has come. Whoever is in the queue goes before whoever is not.
 */
final class ClusterGroups {

    private static final String PLACE = "#";
    private static final int MOST_BLAMED = 5;

    /**
     * Who has kept a job from a place on this replica, up to when.
     *
     * @param isDespitePause whether it began under a pause of many tasks, and so for a manual run
     */
    private record Wait(List<String> holders, long lastSeen, boolean goesOn, boolean isDespitePause) {}

    private final PlaceStore store;
    private final LongSupplier clock;
    private final ClusterTimings timings;
    private final Consumer<ClusterJob> onChange;
    private final Map<ClusterJob, Wait> waits = new ConcurrentHashMap<>();

    /** Takes what hears that a job has begun or ceased to wait. */
    ClusterGroups(PlaceStore store, LongSupplier clock, ClusterTimings timings, Consumer<ClusterJob> onChange) {
        this.store = store;
        this.clock = clock;
        this.timings = timings;
        this.onChange = onChange;
    }

    /** Takes a place for a claim, or has its job wait, and says which. */
    boolean take(ClusterJob job, GroupName group, Row claim) {
        while (true) {
            List<Place> places = store.read(idOf(group));
            long now = clock.getAsLong();
            if (!hasRoom(job, group, places, now)) {
                queue(job, group, places, now);
                onChange.accept(job);
                return false;
            }
            String free = IntStream.rangeClosed(1, group.limit())
                    .mapToObj(number -> PLACE + number)
                    .filter(name -> find(name, places).filter(Place::isHeld).isEmpty())
                    .findFirst()
                    .orElseThrow();
            Place taken = new Place(free, claim.instance(), claim.version(), now, now, true);
            if (store.write(idOf(group), find(free, places).orElse(null), taken)) {
                if (find(job.name, places).isPresent()) {
                    store.remove(idOf(group), job.name);
                }
                return true;
            }
        }
    }

    boolean isWaiting(ClusterJob job) {
        Wait wait = waits.get(job);
        return wait != null && wait.goesOn();
    }

    List<ClusterJob> waiting() {
        return waits.keySet().stream().filter(this::isWaiting).toList();
    }

    /**
     * Lets the jobs be claimed again whose turn has come, or which have left the queue on another replica, and keeps the
     * others in it.
     *
     * @param mayRun says whether a job would be run here if it had a place
     */
    void review(Predicate<ClusterJob> mayRun) {
        Map<String, List<Place>> byGroup = new HashMap<>();
        for (ClusterJob job : waiting()) {
            GroupName group = job.declaration.settings().group();
            List<Place> places = group == null ? List.of() : byGroup.computeIfAbsent(idOf(group), store::read);
            long now = clock.getAsLong();
            if (group != null
                    && mayRun.test(job)
                    && !isPausedSinceItsWait(job, now)
                    && find(job.name, places).isPresent()
                    && !hasRoom(job, group, places, now)) {
                queue(job, group, places, now);
            } else {
                waits.computeIfPresent(job, (same, wait) -> new Wait(wait.holders(), now, false, false));
                onChange.accept(job);
            }
        }
    }

    /** Returns the tasks that have kept a job from a place here, if it has waited since the time. */
    List<String> holdersSince(ClusterJob job, long time) {
        Wait wait = waits.get(job);
        return wait != null && (wait.goesOn() || wait.lastSeen() >= time) ? wait.holders() : List.of();
    }

    void forget(ClusterJob job) {
        waits.remove(job);
    }

    Fleet.Occupancy occupancyOf(GroupName group) {
        List<Place> places = store.read(idOf(group));
        return new Fleet.Occupancy(
                holdersOf(places),
                queueOf(places, clock.getAsLong()).map(Place::name).toList());
    }

    private boolean isPausedSinceItsWait(ClusterJob job, long now) {
        Wait wait = waits.get(job);
        return wait != null && !wait.isDespitePause() && job.sharedPause(now) != null;
    }

    private boolean hasRoom(ClusterJob job, GroupName group, List<Place> places, long now) {
        long ahead = queueOf(places, now)
                .takeWhile(wait -> !wait.name().equals(job.name))
                .count();
        return places.stream().filter(Place::isHeld).count() + ahead < group.limit();
    }

    /** A wait that no replica renews is over. */
    private Stream<Place> queueOf(List<Place> places, long now) {
        return places.stream()
                .filter(place -> !place.name().startsWith(PLACE) && isFresh(place, now))
                .sorted(Comparator.comparingLong(Place::since).thenComparing(Place::name));
    }

    private boolean isFresh(Place wait, long now) {
        return now - wait.renewed() < 3 * timings.longestScanGap();
    }

    private void queue(ClusterJob job, GroupName group, List<Place> places, long now) {
        waits.compute(job, (same, wait) -> {
            Stream<String> before = wait != null && wait.goesOn() ? wait.holders().stream() : Stream.empty();
            return new Wait(
                    Stream.concat(holdersOf(places).stream(), before)
                            .distinct()
                            .limit(MOST_BLAMED)
                            .toList(),
                    now,
                    true,
                    (wait != null && wait.goesOn()) ? wait.isDespitePause() : (job.sharedPause(now) != null));
        });
        Place own = find(job.name, places).orElse(null);
        if (own == null || now - own.renewed() >= timings.longestScanGap()) {
            long since = own != null && isFresh(own, now) ? own.since() : now;
            store.write(idOf(group), own, new Place(job.name, job.name, 0, since, now, false));
        }
    }

    private static List<String> holdersOf(List<Place> places) {
        return places.stream()
                .filter(Place::isHeld)
                .sorted(Comparator.comparingLong(Place::since))
                .map(place -> ClusterJob.taskNameOf(place.holder()))
                .toList();
    }

    private static Optional<Place> find(String name, List<Place> places) {
        return places.stream().filter(place -> place.name().equals(name)).findFirst();
    }

    private static String idOf(GroupName group) {
        return SharedPauses.ofGroup(group);
    }
}
