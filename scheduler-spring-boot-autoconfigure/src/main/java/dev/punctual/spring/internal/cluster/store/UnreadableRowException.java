package dev.punctual.spring.internal.cluster.store;

/** The text of a task's row is damaged, or in a newer format. The text is left as it is. */
public final class UnreadableRowException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final boolean isDamaged;

    public UnreadableRowException(int format) {
        super("its row is " + Tables.inFormat(format));
        this.isDamaged = false;
    }

    public UnreadableRowException(RuntimeException damage) {
        super("its row is damaged (" + damage + ")", damage);
        this.isDamaged = true;
    }

    public boolean isDamaged() {
        return isDamaged;
    }

    public String fix() {
        return isDamaged
                ? "Delete a task's row from the table of schedules; it is made anew, with its counts at zero. Put or remove a key."
                : Tables.UPGRADE;
    }
}
