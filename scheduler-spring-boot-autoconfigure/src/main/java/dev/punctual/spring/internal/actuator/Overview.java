package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.pool.PoolStats;
import java.util.List;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * The scheduler and one page of its tasks.
 *
 * @param now the scheduler's clock, which a browser's may be far from
 * @param total the tasks on all pages
 */
public record Overview(
        String now, boolean writable, Pool pool, Queue queue, long cronMissed, int total, List<TaskView> tasks)
        implements OperationResponseBody {

    /** Live threads, and those running a task. */
    public record Pool(int size, int active) {}

    /** Queued tasks, those of them that are due, and the longest wait. */
    public record Queue(int depth, int overdue, String lag) {}

    static Overview of(Engine engine, TaskQuery query, boolean writable) {
        List<NamedTask> matches = query.matches(engine.tasks());
        List<TaskView> page = query.pageOf(matches).stream().map(TaskView::of).toList();
        PoolStats stats = engine.stats();
        return new Overview(
                engine.timebase().clock().instant().toString(),
                writable,
                new Pool(stats.size(), stats.active()),
                new Queue(stats.depth(), stats.overdue(), stats.lag().toString()),
                engine.cronMissedAnywhere(),
                matches.size(),
                page);
    }
}
