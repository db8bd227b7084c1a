package dev.punctual.sample;

import java.time.Duration;

/** Stands in for the queries and remote calls of real tasks. The tests spend virtual time here. */
interface Workload {

    void spend(Duration duration) throws InterruptedException;
}
