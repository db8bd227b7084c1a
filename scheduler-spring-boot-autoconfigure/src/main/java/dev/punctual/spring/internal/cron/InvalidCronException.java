package dev.punctual.spring.internal.cron;

import dev.punctual.internal.log.Log;
import org.jspecify.annotations.Nullable;

/** A bad cron expression or time zone. The message is the problem followed by the fix, on one line. */
public final class InvalidCronException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    InvalidCronException(String problem, String fix, @Nullable Throwable cause) {
        super(Log.oneLine(problem + " " + fix), cause);
        this.problem = problem;
        this.fix = fix;
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}
