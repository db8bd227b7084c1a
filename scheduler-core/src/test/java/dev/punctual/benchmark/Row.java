package dev.punctual.benchmark;

import static dev.punctual.benchmark.Subject.FLOOR;
import static dev.punctual.benchmark.Subject.FORKJOIN;
import static dev.punctual.benchmark.Subject.JDK;
import static dev.punctual.benchmark.Subject.KAFKA;
import static dev.punctual.benchmark.Subject.NETTY;
import static dev.punctual.benchmark.Subject.PUNCTUAL;
import static dev.punctual.benchmark.Subject.SPIN;

import java.util.List;

/** The workloads, and who runs each. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
enum Row {
    CHURN,
    CHURN2,
    FIRING,
    LATENESS(PUNCTUAL, JDK, FORKJOIN, NETTY, KAFKA, SPIN),
    REST,
    HEARTBEAT(PUNCTUAL),
    CHURN1K(PUNCTUAL, JDK, FLOOR),
    CHURN100K(PUNCTUAL, JDK, FLOOR),
    CHURN10M(PUNCTUAL, JDK, FLOOR);

    final List<Subject> subjects;

    Row() {
        this(PUNCTUAL, JDK, FORKJOIN, NETTY, KAFKA);
    }

    Row(Subject... subjects) {
        this.subjects = List.of(subjects);
    }

    String heap() {
        return this == CHURN10M ? "4g" : "1g";
    }

    void measure(Trial trial) throws Exception {
        switch (this) {
            case CHURN -> trial.report(Figure.CHURN, Churn.cost(trial, 1_000_000, 1));
            case CHURN2 -> trial.report(Figure.CHURN_TWO_THREADS, Churn.cost(trial, 1_000_000, 2));
            case CHURN1K -> trial.report(Figure.CHURN_1K, Churn.cost(trial, 1_000, 1));
            case CHURN100K -> trial.report(Figure.CHURN_100K, Churn.cost(trial, 100_000, 1));
            case CHURN10M -> trial.report(Figure.CHURN_10M, Churn.cost(trial, 10_000_000, 1));
            case FIRING -> Firing.measure(trial);
            case LATENESS -> Lateness.measureAlone(trial);
            case HEARTBEAT -> Lateness.measureBesideAMillion(trial);
            case REST -> Rest.measure(trial);
        }
    }
}
