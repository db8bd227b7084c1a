package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import java.util.Arrays;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@Tag("jmx")
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=*",
            "management.endpoint.scheduling.access=unrestricted"
        })
class JmxTest {

    @Autowired
    MBeanServer server;

    @Test
    void readsWithEveryOptionalArgumentLeftOut() throws JMException {
        assertThat(invoke("tasks")).asInstanceOf(MAP).containsEntry("total", 3);
        assertThat(invoke("task", "jobs.block")).asInstanceOf(MAP).containsEntry("state", "disabled");
    }

    @Test
    void steersATask() throws JMException {
        invoke("steer", "leap-day", "pause");

        assertThat(invoke("task", "leap-day")).asInstanceOf(MAP).containsEntry("state", "paused");
    }

    /** Passes null for each argument after those given. */
    private Object invoke(String operation, Object... given) throws JMException {
        ObjectName endpoint = new ObjectName("org.springframework.boot:type=Endpoint,name=Scheduling");
        int arity = Arrays.stream(server.getMBeanInfo(endpoint).getOperations())
                .filter(info -> info.getName().equals(operation))
                .findFirst()
                .orElseThrow()
                .getSignature()
                .length;
        return server.invoke(endpoint, operation, Arrays.copyOf(given, arity), new String[0]);
    }
}
