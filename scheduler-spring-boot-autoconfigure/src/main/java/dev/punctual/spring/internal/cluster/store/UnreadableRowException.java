package dev.punctual.spring.internal.cluster.store;

/** The text of a task's row is damaged, or in a newer format. The row is left as it is. */
public final class UnreadableRowException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final String fix;

    public UnreadableRowException(int format) {
        super("its row is " + Schema.inFormat(format));
        this.fix = Schema.UPGRADE;
    }

    public UnreadableRowException(RuntimeException damage) {
        super("its row is damaged (" + damage + ")", damage);
        this.fix = "Delete the row from " + TaskTable.NAME
                + "; it is made anew, with its counts at zero. For a key, remove it and put it again.";
    }

    public String fix() {
        return fix;
    }
}
