package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Setting.AtMost;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Reads {@code scheduling.groups.<name>.*} for the groups that tasks name. Any thread may call it. */
final class GroupSettings {

    private static final RecordBinder<Group> BINDER = new RecordBinder<>(Group.class);
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,99}");

    private final Keys keys;

    /** The first spelling of each group that a task has named, by what its spellings have in common. */
    private final Map<String, String> used = new ConcurrentSkipListMap<>();

    /** The limit in force for each of those, which only {@link #reload} changes. */
    private final Map<String, Integer> limits = new ConcurrentHashMap<>();

    GroupSettings(Keys keys) {
        this.keys = keys;
    }

    /** Returns the group that a task's value names. It need not be declared. */
    GroupName named(Value value) {
        String name = value.stripped();
        if (!NAME.matcher(name).matches()) {
            throw value.refuse(
                    "That cannot name a group.", "Write one name of up to 100 letters, digits, '-' and '_'.");
        }
        String id = Spelling.uniform(name);
        int limit = limits.computeIfAbsent(id, this::readLimit);
        return new GroupName(used.computeIfAbsent(id, first -> name), id, limit);
    }

    /** Reads the limits anew. A bad one is warned of, and the old one stays. */
    void reload() {
        limits.replaceAll((id, old) -> {
            try {
                return readLimit(id);
            } catch (InvalidSettingException refusal) {
                Log.warn(refusal.getMessage() + " The old value stays.");
                return old;
            }
        });
    }

    /** A slip in a name makes a group of its own, whose tasks then overlap the others. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        Map<String, Map<String, Value>> declared = keys.byName("groups", BINDER);
        List<String> earlier = new ArrayList<>();
        for (String name : used.values()) {
            Spelling.nearMiss(name, earlier)
                    .filter(near -> !declared.containsKey(near) || !declared.containsKey(name))
                    .ifPresent(
                            near -> warnings.add(
                                    "Tasks name the groups '" + near + "' and '" + name
                                            + "', which share no limit. If they are to be one, mend the name. If not, give each a limit."));
            earlier.add(name);
        }
        declared.forEach((name, values) -> {
            if (!used.containsKey(Spelling.uniform(name))) {
                warnings.add(
                        values.values().iterator().next().place() + " has no effect so far: no task is in that group."
                                + Spelling.nearest(name, used.values())
                                        .map(near -> " The nearest name is '" + near + "'.")
                                        .orElse(""));
            }
        });
        for (Key key : keys.list()) {
            groupMeantBy(key)
                    .ifPresent(name -> warnings.add(key.value().place() + " has no effect. Did you mean " + Keys.PREFIX
                            + "groups." + name + ".limit?"));
        }
        return warnings;
    }

    /** Finds {@code groups.ledger}, {@code groups.ledger.size} and {@code group.ledger.limit}. */
    private Optional<String> groupMeantBy(Key key) {
        boolean isRead = key.isUnder("groups") && BINDER.settingStart(key).isPresent();
        if (isRead || key.value().isBlank() || !(key.isUnder("groups") || key.isUnder("group"))) {
            return Optional.empty();
        }
        return IntStream.rangeClosed(2, key.words().size())
                .mapToObj(end -> Spelling.same(key.between(1, end), used.values()))
                .flatMap(Optional::stream)
                .reduce((shorter, longer) -> longer);
    }

    private int readLimit(String id) {
        return BINDER.bind(keys.byName("groups", BINDER).getOrDefault(id, Map.of()))
                .limit();
    }

    /**
     * The keys under a group's name.
     *
     * @param limit Most runs of the group at once.
     */
    public record Group(@DefaultValue("1") @AtMost(1_000) int limit) {}
}
