package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Covered;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Waiting;
import dev.punctual.spring.internal.cluster.store.PlaceStore;
import dev.punctual.spring.internal.cluster.store.PlaceStore.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Supplier;

/**
 * The tables, in memory, with the three statements that db-scheduler makes on them. Each replica reaches them through a
 * {@link Connection} of its own, on which anything may happen before and after a call.
 */
final class SimulatedDatabase {

    /** What befalls a replica's calls. Either step may throw, or let other replicas go on. */
    interface Weather {

        void beforeCall();

        void afterCall();
    }

    private final Map<String, Row> rows = new TreeMap<>();
    private final Map<String, Long> dueAt = new TreeMap<>();
    private final Map<String, List<Waiting>> commands = new TreeMap<>();
    private final Map<Long, List<LogPart>> logs = new HashMap<>();
    private final Map<String, Place> places = new TreeMap<>();
    private long lastId;

    /** The lines that have ever been added to any log, whatever folds have dropped since. */
    final StringBuilder linesEverLogged = new StringBuilder();

    /** Claims the row that has been due for longest, of those that the replica offers to take. */
    Optional<Row> claim(String replica, long now, BiPredicate<String, Long> isOffered) {
        return dueAt.entrySet().stream()
                .filter(due -> due.getValue() <= now
                        && !rows.get(due.getKey()).isClaimed()
                        && commandsOf(due.getKey()).isEmpty())
                .filter(due -> isOffered.test(due.getKey(), due.getValue()))
                .min(Map.Entry.comparingByValue())
                .map(due -> rows.compute(
                        due.getKey(),
                        (instance, row) -> new Row(instance, row.data(), replica, now, row.version() + 1)));
    }

    void renew(Row claim, long now) {
        if (stands(claim)) {
            rows.compute(
                    claim.instance(),
                    (instance, row) -> new Row(instance, row.data(), row.claimedBy(), now, row.version()));
        }
    }

    List<Row> claimedBefore(long time) {
        return rows.values().stream()
                .filter(row -> row.isClaimed() && row.heartbeat() <= time)
                .toList();
    }

    boolean stands(Row claim) {
        return stands(claim.instance(), claim.version());
    }

    List<String> withCommands() {
        return commands.keySet().stream()
                .filter(instance -> !commandsOf(instance).isEmpty())
                .toList();
    }

    private boolean stands(String instance, long version) {
        Row row = rows.get(instance);
        return row != null && row.isClaimed() && row.version() == version;
    }

    private List<Waiting> commandsOf(String instance) {
        return commands.computeIfAbsent(instance, none -> new ArrayList<>());
    }

    private boolean write(List<Change> changes, boolean endsClaims) {
        for (Change change : changes) {
            Row seen = change.seen().row();
            Row present = rows.get(change.seen().instance());
            boolean isAsSeen = seen == null
                    ? present == null || change.content() == null
                    : present != null && present.version() == seen.version();
            if (!isAsSeen
                    || !commandsOf(change.seen().instance())
                            .containsAll(change.seen().commands())) {
                return false;
            }
        }
        changes.forEach(change -> write(change, endsClaims));
        return true;
    }

    private void write(Change change, boolean endsClaim) {
        String instance = change.seen().instance();
        Content content = change.content();
        commandsOf(instance).removeAll(change.seen().commands());
        logs.remove(change.droppedLog());
        if (content == null) {
            if (change.seen().row() != null) {
                rows.remove(instance);
                dueAt.remove(instance);
            }
            return;
        }
        Row before = rows.get(instance);
        boolean staysClaimed = before != null && before.isClaimed() && !endsClaim;
        long version = before == null ? ++lastId * 1_000_000 : before.version() + (staysClaimed ? 0 : 1);
        rows.put(
                instance,
                new Row(
                        instance,
                        content.data(),
                        staysClaimed ? before.claimedBy() : null,
                        staysClaimed ? before.heartbeat() : 0,
                        version));
        dueAt.put(instance, content.wakeAt());
        Optional.ofNullable(content.logPart()).ifPresent(this::addToLog);
    }

    private void addToLog(LogPart part) {
        List<LogPart> log = logs.computeIfAbsent(part.id(), id -> new ArrayList<>());
        if (log.stream().noneMatch(other -> other.lastLine() == part.lastLine() && other.folded() == part.folded())) {
            log.add(part);
            linesEverLogged.append(part.folded() ? "" : part.text());
            log.sort(Comparator.comparingLong(LogPart::lastLine));
        }
    }

    /** One replica's way to the tables. The simulation has one group. */
    final class Connection implements ClusterStore, PlaceStore {

        private final Weather weather;

        Connection(Weather weather) {
            this.weather = weather;
        }

        <T> T call(Supplier<T> statement) {
            weather.beforeCall();
            T result = statement.get();
            weather.afterCall();
            return result;
        }

        @Override
        public List<Stored> read(long lane, List<String> instances) {
            return call(() -> instances.stream()
                    .map(instance -> new Stored(instance, rows.get(instance), List.copyOf(commandsOf(instance))))
                    .toList());
        }

        @Override
        public void addCommand(long lane, String instance, String command) {
            call(() -> commandsOf(instance).add(new Waiting(++lastId, command)));
        }

        @Override
        public boolean commit(long lane, List<Change> changes) {
            return call(() -> SimulatedDatabase.this.write(changes, false));
        }

        @Override
        public boolean release(List<Change> changes) {
            return call(() -> SimulatedDatabase.this.write(changes, true));
        }

        @Override
        public void releaseUnchanged(Row claimed, long wakeAt) {
            release(List.of(new Change(claimed, new Content(claimed.data(), wakeAt, 0))));
        }

        @Override
        public List<LogPart> log(long id, Covered covered) {
            return call(() -> List.copyOf(logs.getOrDefault(id, List.of())));
        }

        @Override
        public void fold(LogPart folded, List<Long> dropped) {
            call(() -> {
                addToLog(folded);
                return logs.get(folded.id())
                        .removeIf(part -> part.folded()
                                ? part.lastLine() < folded.lastLine()
                                : dropped.contains(part.lastLine()));
            });
        }

        @Override
        public List<Place> read(String group) {
            return call(() -> places.values().stream()
                    .map(place -> new Place(
                            place.name(),
                            place.holder(),
                            place.claim(),
                            place.since(),
                            place.renewed(),
                            stands(place.holder(), place.claim())))
                    .toList());
        }

        @Override
        public boolean write(String group, Place seen, Place next) {
            return call(() -> {
                Place present = places.get(next.name());
                boolean isAsSeen = seen == null
                        ? present == null
                        : present != null && present.holder().equals(seen.holder()) && present.claim() == seen.claim();
                if (isAsSeen) {
                    places.put(next.name(), next);
                }
                return isAsSeen;
            });
        }

        @Override
        public void remove(String group, String name) {
            call(() -> places.remove(name));
        }
    }
}
