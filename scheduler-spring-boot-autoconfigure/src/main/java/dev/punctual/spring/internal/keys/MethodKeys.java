package dev.punctual.spring.internal.keys;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.rules.Schedule;

/** Where the keys of one method are kept and run. What it is given has been checked. */
public interface MethodKeys extends KeyedMethod {

    /** Opens the keys of a method that has cluster scope. */
    interface InCluster {

        MethodKeys open(KeyedSpec method);

        /** Joins the cluster if it can, and says whether it has. If only a later try succeeds, that calls back. */
        boolean tryToJoin(Runnable ifJoinedLater);
    }

    void put(String key, Schedule schedule);

    void remove(String key);

    /** Lets keys run from now on. */
    void start();

    /** Throws if a put could not be stored now. It is asked before one is put off until a commit. */
    default void requireWritable() {}

    /** Says whether a put or a remove waits for the calling thread's transaction by itself. */
    default boolean followsTransactions() {
        return false;
    }
}
