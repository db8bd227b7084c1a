package dev.punctual.internal.log;

import java.util.Arrays;

/** Says where a thread is, in few enough words for a log line. */
public final class Stacks {

    private Stacks() {}

    /** Returns the thread's top frame and, if that is the JDK's, the nearest frame that is not. */
    public static String where(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        if (frames.length == 0) {
            return "an unknown place";
        }
        StackTraceElement caller = Arrays.stream(frames)
                .filter(frame -> !isPlumbing(frame.getClassName()))
                .findFirst()
                .orElse(frames[0]);
        return caller.equals(frames[0]) ? describe(caller) : describe(caller) + ", in " + describe(frames[0]);
    }

    private static boolean isPlumbing(String className) {
        return className.startsWith("java.") || className.startsWith("jdk.") || className.startsWith("sun.");
    }

    private static String describe(StackTraceElement frame) {
        String line = frame.getLineNumber() > 0 ? "(" + frame.getFileName() + ":" + frame.getLineNumber() + ")" : "";
        return frame.getClassName() + "." + frame.getMethodName() + line;
    }
}
