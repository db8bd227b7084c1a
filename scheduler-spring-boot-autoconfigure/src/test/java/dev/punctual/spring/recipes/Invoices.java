package dev.punctual.spring.recipes;

import java.time.LocalDate;

interface Invoices {

    void sendFor(LocalDate day);
}
