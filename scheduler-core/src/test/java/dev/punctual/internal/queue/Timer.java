package dev.punctual.internal.queue;

final class Timer extends QueueEntry {

    @Override
    public String toString() {
        return "timer " + sequence + " at " + deadline;
    }
}
