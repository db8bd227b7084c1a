package dev.punctual.spring.recipes;

interface Mailer {

    void sendReport(String tenantId);
}
