package dev.punctual.spring.recipes;

import java.time.Instant;
import java.time.Month;
import java.time.MonthDay;
import java.time.ZoneId;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration
class Calendars {

    @Bean
    Predicate<Instant> publicHolidays() {
        Set<MonthDay> holidays = Set.of(MonthDay.of(Month.JANUARY, 1), MonthDay.of(Month.DECEMBER, 25));
        return fire -> holidays.contains(MonthDay.from(fire.atZone(ZoneId.of("Europe/Berlin"))));
    }
}
