package dev.punctual.internal.rules;

/** A refusal of {@code starts}, {@code ends}, {@code every} or {@code skip-to}, with its fix. */
public final class InvalidDatesException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    private final String setting;
    private final String problem;
    private final String fix;

    InvalidDatesException(String setting, String problem, String fix) {
        super(problem + " " + fix);
        this.setting = setting;
        this.problem = problem;
        this.fix = fix;
    }

    /** Returns the setting at fault, as its key spells it. */
    public String setting() {
        return setting;
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}
