package dev.punctual.internal.rules;

/**
 * A run whose process ended or lost its claim, and what becomes of its fire.
 *
 * @param givenUp whether it would be repeated, had it not crashed too often
 */
public record Crash(TaskSnapshot.Run run, boolean repeated, boolean givenUp) {

    /** Returns a sentence for the log. */
    public String describe(String task, String cause) {
        String unrepeated = givenUp ? "given up, since it has crashed " + Runs.MOST_CRASHES + " times" : "abandoned";
        return "Task '%s' crashed: %s during the run due at %s, which is %s."
                .formatted(task, cause, run.due(), repeated ? "to be repeated" : unrepeated);
    }
}
