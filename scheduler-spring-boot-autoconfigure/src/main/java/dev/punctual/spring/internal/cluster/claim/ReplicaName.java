package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.SchedulerName;
import java.util.UUID;

/** This replica's name: its host's, and a random suffix. A process id would not do, since it is 1 in every container. */
final class ReplicaName implements SchedulerName {

    /** With its suffix, the name fits db-scheduler's column of 50. */
    private static final int LONGEST_HOST_NAME = 40;

    /** Replaced by the thread that starts the application context. */
    private volatile String name = choose();

    @Override
    public String getName() {
        return name;
    }

    void chooseAnew() {
        name = choose();
    }

    /** A UUID comes from {@code SecureRandom}, the one generator that is seeded again after a CRaC restore. */
    private static String choose() {
        String host = new SchedulerName.Hostname().getName();
        return host.substring(0, Math.min(host.length(), LONGEST_HOST_NAME)) + "-"
                + UUID.randomUUID().toString().substring(0, 8);
    }
}
