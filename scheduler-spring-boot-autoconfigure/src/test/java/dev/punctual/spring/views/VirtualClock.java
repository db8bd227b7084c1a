package dev.punctual.spring.views;

import dev.punctual.VirtualTime;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.time.ZoneOffset;
import org.springframework.context.annotation.Bean;

/** Puts a context on virtual time, from the shop's opening. */
class VirtualClock {

    @Bean
    VirtualTime virtualTime() {
        return VirtualTime.startingAt(Shop.OPENING, ZoneOffset.UTC);
    }

    @Bean
    Timebase timebase(VirtualTime time) {
        return VirtualTimebase.behind(time.clock());
    }
}
