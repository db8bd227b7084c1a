package dev.punctual.spring.internal.control;

import dev.punctual.internal.findings.Findings;
import dev.punctual.spring.TaskFindings;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;

/** Findings, seen through the public types. */
final class TaskFindingsCopy extends AbstractList<TaskFindings.Finding> implements TaskFindings {

    private final Findings.Report report;

    TaskFindingsCopy(Findings.Report report) {
        this.report = report;
    }

    @Override
    public TaskFindings.Finding get(int index) {
        var found = report.worst().get(index);
        return new TaskFindings.Finding(
                TaskFindings.Kind.valueOf(found.kind().name()),
                found.task(),
                found.from(),
                found.to(),
                found.ongoing(),
                found.count(),
                found.reason(),
                Objects.requireNonNullElse(found.blockedBy(), List.of()));
    }

    @Override
    public int size() {
        return report.worst().size();
    }

    @Override
    public long total() {
        return report.total();
    }

    @Override
    public boolean totalIsLowerBound() {
        return report.totalIsLowerBound();
    }
}
