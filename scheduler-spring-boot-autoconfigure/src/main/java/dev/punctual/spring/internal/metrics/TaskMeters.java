package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Gives each task its meters in one registry.
 *
 * <p>The first {@value #NAME_LIMIT} names keep a tag of their own for good, and the rest share {@code other}. Handing a
 * forgotten name's place to a new one would bound this registry, but not the series in the monitoring system behind it.
 *
 * <p>A registry runs the application's filters, so meters are made outside the lock, where two threads may both make
 * them. That is harmless for timers, which the registry shares. Meters that read from an object are bound only by the
 * thread whose object was kept.
 */
final class TaskMeters implements EngineListener {

    static final int NAME_LIMIT = 1_000;
    static final String OTHER = "other";

    private final MeterRegistry registry;

    private final Readings readings = new Readings();

    /** Tags that filters map to one share their meters. Any thread. */
    private final Map<List<Meter.Id>, TagMeters> byTimerIds = new ConcurrentHashMap<>();

    /** Any thread; entries are only added. */
    private final Map<String, TagMeters> byTag = new ConcurrentHashMap<>();

    /** The names that have a tag of their own. Guarded by itself. */
    private final Set<String> tagged = new HashSet<>();

    /** Any thread. */
    private final AtomicBoolean warned = new AtomicBoolean();

    TaskMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void registered(ManagedTask task) {
        TagMeters meters = metersOf(task.name());
        meters.add(task);
        if (task.isInCluster()) {
            meters.bindUnattended(registry, readings);
        }
    }

    @Override
    public void forgotten(ManagedTask task) {
        metersOf(task.name()).remove(task);
    }

    /** Takes the meters out of the registry, to make way for another engine's. */
    void unregister() {
        readings.removeFrom(registry);
        byTag.values().stream().flatMap(TagMeters::timers).forEach(registry::remove);
    }

    @Override
    public void started(String name, long latenessNanos) {
        metersOf(name).started(latenessNanos);
    }

    @Override
    public void ended(String name, Outcome outcome, long durationNanos) {
        metersOf(name).ended(outcome, durationNanos);
    }

    private TagMeters metersOf(String name) {
        TagMeters own = byTag.get(name);
        if (own != null) {
            return own;
        }
        String tag = tagOf(name);
        TagMeters shared = byTag.get(tag);
        return shared != null ? shared : create(tag);
    }

    private TagMeters create(String tag) {
        TagMeters fresh = new TagMeters(tag, registry);
        TagMeters earlier = byTimerIds.putIfAbsent(fresh.timerIds(registry), fresh);
        TagMeters kept = earlier != null ? earlier : fresh;
        byTag.put(tag, kept);
        if (earlier == null) {
            fresh.bindReadings(registry, readings);
        }
        return kept;
    }

    private String tagOf(String name) {
        if (name.equals(TaskSpec.ANONYMOUS) || claimTag(name)) {
            return name;
        }
        if (!warned.get() && warned.compareAndSet(false, true)) {
            Log.warn("There are more than " + NAME_LIMIT + " task names. In meters, '" + name
                    + "' and all further ones share the tag task=" + OTHER);
        }
        return OTHER;
    }

    private boolean claimTag(String name) {
        synchronized (tagged) {
            if (tagged.size() < NAME_LIMIT) {
                tagged.add(name);
            }
            return tagged.contains(name);
        }
    }
}
