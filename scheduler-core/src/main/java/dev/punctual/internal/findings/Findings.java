package dev.punctual.internal.findings;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.KeyedMethod.Suspects;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.findings.Finding.Kind;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Looks over every task and key. The cost has a bound, whatever the number of keys and however bad the night: a task's
 * state says whether it has a finding, indexes say which keys may have one, and only those that are shown are explained.
 */
public final class Findings {

    /**
     * The worst findings, and how many there are.
     *
     * @param totalIsLowerBound whether there were too many to count them all
     */
    public record Report(List<Finding> worst, long total, boolean totalIsLowerBound) {}

    /** A finding, and what can explain it. */
    private record Lead(Finding finding, @Nullable Suspect suspect) {

        List<Finding> explain() {
            return suspect == null ? List.of(finding) : suspect.explain(finding);
        }
    }

    private static final int MOST_SHOWN = 100;

    /** Further findings of one kind, of the tasks or of one method's keys, are shown only if no others wait. */
    private static final int MOST_ALIKE = 20;

    private final Instant now;
    private final Instant since;
    private final List<Lead> leads = new ArrayList<>();

    /** The findings of keys that were counted and not read. */
    private long unread;

    private boolean hasReadAll = true;

    private Findings(Engine engine, Duration range) {
        if (range.isNegative() || range.isZero() || range.compareTo(TaskHistory.KEPT) > 0) {
            throw new IllegalArgumentException(
                    "'findings' must be above zero and at most " + TaskHistory.KEPT.toDays() + "d, but is " + range);
        }
        this.now = engine.timebase().clock().instant();
        // Zero stands for never, and a test's clock may begin there.
        this.since = Nanos.toInstant(Math.max(1, Nanos.sinceEpoch(now.minus(range))));
    }

    /** Returns the findings of the range before now. */
    public static Report of(Engine engine, Iterable<HealthDetails> stores, Duration range) {
        Findings findings = new Findings(engine, range);
        engine.tasks().forEach(findings::add);
        stores.forEach(findings::add);
        return findings.report(finding -> true);
    }

    /** Returns those that concern one task: its own, its keys', its store's, and the fires that others lost to it. */
    public static Report about(ManagedTask task, Engine engine, Iterable<HealthDetails> stores, Duration range) {
        String name = task.name();
        Findings findings = new Findings(engine, range);
        engine.tasks().stream().filter(other -> !other.name().equals(name)).forEach(findings::add);
        findings.leads.removeIf(lead -> name.equals(lead.finding().task())
                || lead.finding().kind() != Kind.MISSED
                || lead.suspect() == null
                || !lead.suspect().hasStarved());
        findings.unread = 0;
        findings.hasReadAll = true;
        findings.add(task);
        stores.forEach(findings::add);
        return findings.report(finding -> finding.task() == null
                || name.equals(finding.task())
                || name.equals(finding.keyOf())
                || (finding.blockedBy() != null && finding.blockedBy().contains(name)));
    }

    private void add(ManagedTask task) {
        add(new Suspect(task, null, since, now));
        if (task instanceof KeyedMethod method) {
            try {
                add(method.name(), method.suspects(Nanos.sinceEpoch(since)));
            } catch (StoreUnavailableException outage) {
                leads.add(new Lead(
                        new Finding(Kind.STORE, method.name(), null, now, now, true).because(outage.getMessage()),
                        null));
                hasReadAll = false;
            }
        }
    }

    private List<Finding> add(Suspect suspect) {
        List<Finding> found = suspect.outline();
        found.forEach(finding -> leads.add(new Lead(finding, suspect)));
        return found;
    }

    private void add(String method, Suspects suspects) {
        List<Finding> found = new ArrayList<>();
        suspects.keys().forEach(key -> found.addAll(add(new Suspect(key, method, since, now))));
        if (!suspects.areAll()) {
            hasReadAll = false;
            unread += Math.max(
                    0,
                    suspects.troubled()
                            - keysWith(found, Kind.MISSED, Kind.FAILED, Kind.STUCK, Kind.SILENT, Kind.PAUSED));
            unread += Math.max(0, suspects.silent() - keysWith(found, Kind.SILENT));
        }
        addForKeysThatAreGone(method, Kind.MISSED, suspects.ofAll().missed(), found);
        addForKeysThatAreGone(method, Kind.FAILED, suspects.ofAll().failed(), found);
    }

    /** A key that was removed or forgotten has taken its setback along, so the method tells of it unless another key does. */
    private void addForKeysThatAreGone(String method, Kind kind, long latest, List<Finding> ofKeys) {
        Instant time = Nanos.toInstant(latest);
        if (!time.isBefore(since) && keysWith(ofKeys, kind) == 0) {
            leads.add(new Lead(new Finding(kind, method, null, time, time, false), null));
        }
    }

    private static long keysWith(List<Finding> found, Kind... kinds) {
        return found.stream()
                .filter(finding -> List.of(kinds).contains(finding.kind()))
                .map(Finding::task)
                .distinct()
                .count();
    }

    private void add(HealthDetails store) {
        for (StoreProblem problem : store.storeProblems()) {
            Instant to = Objects.requireNonNullElse(problem.until(), now);
            if (!to.isBefore(since)) {
                leads.removeIf(lead -> lead.finding().kind() == Kind.STORE
                        && problem.task() != null
                        && problem.task().equals(lead.finding().task()));
                leads.add(new Lead(
                        new Finding(Kind.STORE, problem.task(), null, problem.from(), to, problem.until() == null)
                                .because(problem.reason()),
                        null));
            }
        }
    }

    private Report report(Predicate<Finding> wanted) {
        List<Finding> explained = new ArrayList<>();
        long total = unread;
        boolean isLowerBound = !hasReadAll;
        int looked = 0;
        for (Lead lead : inTurn()) {
            boolean isWanted = wanted.test(lead.finding());
            if (explained.size() < MOST_SHOWN && (isWanted || looked++ < MOST_SHOWN)) {
                lead.explain().stream().filter(wanted).forEach(explained::add);
            } else {
                total += isWanted ? 1 : 0;
                isLowerBound |= !isWanted
                        || (lead.finding().kind() == Kind.MISSED
                                && lead.suspect() != null
                                && lead.suspect().hasSeveralReasons());
            }
        }
        return new Report(
                explained.stream().limit(MOST_SHOWN).sorted(Finding.WORST_FIRST).toList(),
                total + explained.size(),
                isLowerBound);
    }

    /** Returns the leads with the worst first, but so that a thousand failing keys do not hide all else. */
    private List<Lead> inTurn() {
        record Likeness(Kind kind, @Nullable String method) {}
        leads.sort(Comparator.comparing(Lead::finding, Finding.WORST_FIRST));
        Map<Likeness, Integer> counts = new HashMap<>();
        List<Lead> first = new ArrayList<>();
        List<Lead> further = new ArrayList<>();
        for (Lead lead : leads) {
            int alike = counts.merge(
                    new Likeness(lead.finding().kind(), lead.finding().keyOf()), 1, Integer::sum);
            (alike <= MOST_ALIKE ? first : further).add(lead);
        }
        first.addAll(further);
        return first;
    }
}
