package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;

/**
 * A setting that stops start-up, which Boot reports as a failure analysis. It is no {@link IllegalArgumentException},
 * because Spring's annotation processor replaces those and drops the cause.
 */
public final class InvalidSettingException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    /**
     * Describes the setting.
     *
     * @param problem names the key or the task, and the value
     * @param fix says what to write instead
     */
    public InvalidSettingException(String problem, String fix) {
        super(Log.oneLine(problem + " " + fix));
        this.problem = Log.oneLine(problem);
        this.fix = Log.oneLine(fix);
    }

    String problem() {
        return problem;
    }

    String fix() {
        return fix;
    }
}
