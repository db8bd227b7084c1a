package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskListener;
import org.springframework.stereotype.Component;

@Component
class Paging implements TaskListener {

    private final Pager pager;

    Paging(Pager pager) {
        this.pager = pager;
    }

    @Override
    public void failed(FailedEvent event) {
        pager.page(event.task() + " failed: " + event.error().message());
    }

    @Override
    public void silent(SilentEvent event) {
        pager.page(event.task() + " has had no success for " + event.silence().toHours() + " hours");
    }
}
