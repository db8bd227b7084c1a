package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Setting.AtMost;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Reads {@code scheduling.groups.<name>.*} for the groups that tasks name. Any thread may call it. */
final class GroupSettings {

    private static final RecordBinder<Group> BINDER = new RecordBinder<>(Group.class);
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,99}");

    private final Keys keys;

    /** The first spelling of each group that a task has named, by what its spellings have in common. */
    private final Map<String, String> used = new ConcurrentSkipListMap<>();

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
        int limit = BINDER.bind(keys.byName("groups", BINDER).getOrDefault(name, Map.of()))
                .limit();
        String id = Spelling.uniform(name);
        return new GroupName(used.computeIfAbsent(id, first -> name), id, limit);
    }

    /** A slip in a name makes a group of its own, whose tasks then overlap the others. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        List<String> earlier = new ArrayList<>();
        for (String name : used.values()) {
            Spelling.nearMiss(name, earlier)
                    .ifPresent(near -> warnings.add("Tasks name the groups '" + near + "' and '" + name
                            + "', which share no limit. If they are to be one, mend the name."));
            earlier.add(name);
        }
        keys.byName("groups", BINDER).forEach((name, values) -> {
            if (!used.containsKey(Spelling.uniform(name))) {
                warnings.add(
                        values.values().iterator().next().place() + " has no effect so far: no task is in that group."
                                + Spelling.nearest(name, used.values())
                                        .map(near -> " The nearest name is '" + near + "'.")
                                        .orElse(""));
            }
        });
        return warnings;
    }

    /** The keys under a group's name. */
    public record Group(@DefaultValue("1") @AtMost(1_000) int limit) {}
}
