package dev.punctual.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.test.WithVirtualTime;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest
@WithVirtualTime
class NightTest {

    @Test
    void noTaskWillMissAFireThisWeek(@Autowired TaskControl tasks) {
        assertThat(tasks.forecast(Duration.ofDays(7)).losses()).isEmpty();
    }
}
