package dev.punctual.spring.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a Spring test's scheduled tasks on a {@link dev.punctual.VirtualTime}, which the test injects and advances.
 *
 * <pre>
 * &#64;SpringBootTest
 * &#64;WithVirtualTime(start = "2027-01-01T01:59:00Z")
 * class ReportTest {
 *     &#64;Test
 *     void runsAtTwo(&#64;Autowired VirtualTime time) {
 *         time.advance(Duration.ofMinutes(1));
 *     }
 * }
 * </pre>
 *
 * <p>The application's {@link java.time.Clock} bean follows virtual time, and one is added if there is none. After each
 * test method the clock, the tasks, their ledgers and their meters are back at the start; the application's own beans
 * keep their state.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
public @interface WithVirtualTime {

    /**
     * What the clock reads when a test begins.
     *
     * @return an ISO 8601 instant, with {@code Z} or an offset
     */
    String start() default "2025-01-01T00:00:00Z";

    /**
     * The clock's zone, which is also that of a cron expression that names none.
     *
     * @return a zone id, such as {@code Europe/Berlin}
     */
    String zone() default "UTC";
}
