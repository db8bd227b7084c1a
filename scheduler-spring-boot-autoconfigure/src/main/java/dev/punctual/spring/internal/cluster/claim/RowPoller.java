package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import java.util.List;
import java.util.function.Predicate;

/** Knows which rows are due, and when to look again. */
interface RowPoller {

    /** Returns the rows to try for now, and sets the waiter. Only the polling thread calls it. */
    List<Candidate> poll(long now, Predicate<String> claimable);

    /** Takes note of a row that this replica has left unclaimed. */
    void expect(Candidate row);

    default void forget(String task) {}

    void tried(String task, boolean won);

    /** Has a task offered again if it fell due while its last claim was winding up. */
    void offerAgain(String task);

    void scanSoon();
}
