package dev.punctual.spring.views;

import dev.punctual.spring.TaskListener;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Writes down every event that it hears of. */
class Heard implements TaskListener {

    record Call(String method, Event event) {}

    final List<Call> calls = new CopyOnWriteArrayList<>();

    List<String> methods(String task) {
        return calls.stream()
                .filter(call -> call.event.task().equals(task))
                .map(Call::method)
                .toList();
    }

    <E> List<E> events(Class<E> type) {
        return calls.stream()
                .map(Call::event)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    @Override
    public void started(StartedEvent event) {
        calls.add(new Call("started", event));
    }

    @Override
    public void succeeded(EndedEvent event) {
        calls.add(new Call("succeeded", event));
    }

    @Override
    public void failed(FailedEvent event) {
        calls.add(new Call("failed", event));
    }

    @Override
    public void missed(MissedEvent event) {
        calls.add(new Call("missed", event));
    }

    @Override
    public void silent(SilentEvent event) {
        calls.add(new Call("silent", event));
    }

    @Override
    public void recovered(EndedEvent event) {
        calls.add(new Call("recovered", event));
    }

    @Override
    public void steered(SteeredEvent event) {
        calls.add(new Call("steered", event));
    }
}
