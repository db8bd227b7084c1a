package dev.punctual.spring.recipes;

interface Warehouse {

    void load(String what) throws InterruptedException;

    default void ping() {}
}
