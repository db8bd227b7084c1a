package dev.punctual.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;

import dev.punctual.VirtualTime;
import dev.punctual.spring.test.WithVirtualTime;
import java.time.Duration;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest
@WithVirtualTime(start = "2027-03-27T12:00:00Z")
class BillingTest {

    @MockitoBean
    Invoices invoices;

    @Test
    void billsOnceInTheNightTheClocksChange(@Autowired VirtualTime time) {
        time.advance(Duration.ofDays(1));

        verify(invoices).sendFor(LocalDate.of(2027, 3, 28));
        assertThat(time.failures()).isEmpty();
    }
}
