package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns exceptions and stacks into bounded text. */
public final class Failures {

    private static final int LONGEST_MESSAGE = 2_000;
    private static final int LONGEST_CAUSE_MESSAGE = 500;
    private static final int MOST_CAUSES = 5;
    private static final int MOST_FRAMES = 40;
    private static final int LONGEST_FRAME = 300;

    /** The innermost frames are kept whoever owns them, since they say what the code was doing. */
    private static final int TOP_FRAMES = 4;

    private static final List<String> LIBRARIES = List.of(
            "java.",
            "javax.",
            "jakarta.",
            "jdk.",
            "sun.",
            "com.sun.",
            "kotlin.",
            "kotlinx.",
            "reactor.",
            "dev.punctual.internal.",
            "dev.punctual.spring.internal.",
            "org.springframework.",
            "org.apache.",
            "org.hibernate.",
            "org.postgresql.",
            "org.mariadb.",
            "org.h2.",
            "org.jooq.",
            "org.eclipse.",
            "com.mysql.",
            "com.zaxxer.",
            "com.fasterxml.",
            "tools.jackson.",
            "io.micrometer.",
            "io.netty.",
            "io.opentelemetry.",
            "net.javacrumbs.",
            "okhttp3.");

    private Failures() {}

    /** Describes an exception with its causes. It calls foreign code: {@code getMessage} and {@code getCause}. */
    public static Failure describe(Throwable thrown, Instant time) {
        List<Throwable> chain = new ArrayList<>(List.of(thrown));
        List<Cause> causes = new ArrayList<>();
        for (Throwable cause = causeOf(thrown); cause != null && !chain.contains(cause); cause = causeOf(cause)) {
            chain.add(cause);
            if (causes.size() == MOST_CAUSES) {
                causes.remove(MOST_CAUSES - 1); // The root cause is the one to keep.
            }
            causes.add(new Cause(cause.getClass().getName(), messageOf(cause, LONGEST_CAUSE_MESSAGE)));
        }
        return new Failure(
                time,
                thrown instanceof RunReport.ReportedFailure
                        ? RunReport.ReportedFailure.TYPE
                        : thrown.getClass().getName(),
                messageOf(thrown, LONGEST_MESSAGE),
                List.copyOf(causes),
                frames(deepestInApplication(chain)));
    }

    /**
     * Returns at most {@value #MOST_FRAMES} frames, innermost first, with a line for each gap. Libraries' frames are cut
     * first, so the application's are cut only if they alone are too many.
     */
    public static List<String> frames(StackTraceElement[] stack) {
        long own = Arrays.stream(stack)
                .skip(TOP_FRAMES)
                .filter(Failures::isApplications)
                .count();
        long roomForLibraries = Math.max(0, MOST_FRAMES - TOP_FRAMES - own);
        List<String> lines = new ArrayList<>();
        int kept = 0;
        int gap = 0;
        for (int index = 0; index < stack.length; index++) {
            StackTraceElement frame = stack[index];
            if (kept < MOST_FRAMES && (index < TOP_FRAMES || isApplications(frame) || roomForLibraries-- > 0)) {
                addGap(lines, gap);
                lines.add(shorten(describe(frame), LONGEST_FRAME));
                kept++;
                gap = 0;
            } else {
                gap++;
            }
        }
        addGap(lines, gap);
        return List.copyOf(lines);
    }

    /** Returns a frame as IDEs link it, with no module or class loader. */
    public static String describe(StackTraceElement frame) {
        String line = frame.getLineNumber() > 0 ? "(" + frame.getFileName() + ":" + frame.getLineNumber() + ")" : "";
        return frame.getClassName() + "." + frame.getMethodName() + line;
    }

    static String shorten(String text, int longest) {
        return text.length() > longest ? text.substring(0, longest) + "…" : text;
    }

    /** A cause from another thread, such as an event loop's, has no place in the application, and is passed over. */
    private static StackTraceElement[] deepestInApplication(List<Throwable> chain) {
        for (int index = chain.size() - 1; index > 0; index--) {
            StackTraceElement[] stack = stackOf(chain.get(index));
            if (Arrays.stream(stack).anyMatch(Failures::isApplications)) {
                return stack;
            }
        }
        return stackOf(chain.get(0));
    }

    private static boolean isApplications(StackTraceElement frame) {
        return LIBRARIES.stream().noneMatch(frame.getClassName()::startsWith);
    }

    private static void addGap(List<String> lines, int frames) {
        if (frames > 0) {
            lines.add("… " + frames + " more");
        }
    }

    private static @Nullable String messageOf(Throwable thrown, int longest) {
        try {
            String message = thrown.getMessage();
            return message == null ? null : shorten(message, longest);
        } catch (Throwable unreadable) {
            return null;
        }
    }

    private static @Nullable Throwable causeOf(Throwable thrown) {
        try {
            return thrown.getCause();
        } catch (Throwable unreadable) {
            return null;
        }
    }

    private static StackTraceElement[] stackOf(Throwable thrown) {
        try {
            return thrown.getStackTrace().clone();
        } catch (RuntimeException unreadable) {
            return new StackTraceElement[0];
        }
    }
}
