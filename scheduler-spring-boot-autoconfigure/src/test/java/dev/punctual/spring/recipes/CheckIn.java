package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskListener;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class CheckIn implements TaskListener {

    private final RestClient monitor;

    CheckIn(@Value("${monitor.url}") String url) {
        this.monitor = RestClient.create(url);
    }

    @Override
    public void succeeded(EndedEvent event) {
        if (event.task().equals("billing.run") && !event.manual()) {
            monitor.post().retrieve().toBodilessEntity();
        }
    }
}
