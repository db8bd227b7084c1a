package dev.punctual.spring.internal.spelling;

import java.util.Collection;
import java.util.Optional;

/** Compares words as people mistype them, without regard to letter case or punctuation. */
public final class Spelling {

    private static final int LETTERS_PER_SLIP = 4;
    private static final int MOST_SLIPS = 2;
    private static final int MOST_LETTERS = 256;

    private Spelling() {}

    /** Keeps the letters and digits alone, in lower case: {@code fixedRate} and {@code FIXED_RATE} come out alike. */
    public static String uniform(String text) {
        StringBuilder kept = new StringBuilder(text.length());
        for (int index = 0; index < text.length(); index++) {
            char character = text.charAt(index);
            if (Character.isLetterOrDigit(character)) {
                kept.append(Character.toLowerCase(character));
            }
        }
        return kept.toString();
    }

    /** Returns the candidate that differs from the word in letter case and punctuation at most. */
    public static Optional<String> same(String word, Collection<String> candidates) {
        return candidates.stream()
                .filter(candidate -> uniform(candidate).equals(uniform(word)))
                .findFirst();
    }

    /** Returns the candidate that the fewest slips separate from the word; of equals, the first. */
    public static Optional<String> nearest(String word, Collection<String> candidates) {
        String typed = typed(word);
        String nearest = null;
        int fewest = Integer.MAX_VALUE;
        for (String candidate : candidates) {
            int slips = slips(typed, uniform(candidate));
            if (slips < fewest) {
                nearest = candidate;
                fewest = slips;
            }
        }
        return Optional.ofNullable(nearest);
    }

    /** Returns the nearest candidate if it is so near that the word looks like a slip, not like another word. */
    public static Optional<String> nearMiss(String word, Collection<String> candidates) {
        String typed = typed(word);
        int allowed = Math.min(MOST_SLIPS, Math.max(1, typed.length() / LETTERS_PER_SLIP));
        return nearest(word, candidates).filter(candidate -> slips(typed, uniform(candidate)) <= allowed);
    }

    /** Comparing takes time and memory by the product of the lengths, and no candidate is as long as the limit. */
    private static String typed(String word) {
        return uniform(word.substring(0, Math.min(word.length(), MOST_LETTERS)));
    }

    /** Counts letters added, dropped or changed, and neighbours swapped (the optimal string alignment distance). */
    private static int slips(String typed, String meant) {
        int[][] slips = new int[typed.length() + 1][meant.length() + 1];
        for (int row = 0; row <= typed.length(); row++) {
            for (int column = 0; column <= meant.length(); column++) {
                if (row == 0 || column == 0) {
                    slips[row][column] = row + column;
                    continue;
                }
                int changed = typed.charAt(row - 1) == meant.charAt(column - 1) ? 0 : 1;
                int addedOrDropped = Math.min(slips[row - 1][column], slips[row][column - 1]) + 1;
                slips[row][column] = Math.min(addedOrDropped, slips[row - 1][column - 1] + changed);
                if (areSwapped(typed, row, meant, column)) {
                    slips[row][column] = Math.min(slips[row][column], slips[row - 2][column - 2] + 1);
                }
            }
        }
        return slips[typed.length()][meant.length()];
    }

    private static boolean areSwapped(String typed, int typedEnd, String meant, int meantEnd) {
        return typedEnd > 1
                && meantEnd > 1
                && typed.charAt(typedEnd - 1) == meant.charAt(meantEnd - 2)
                && typed.charAt(typedEnd - 2) == meant.charAt(meantEnd - 1);
    }
}
