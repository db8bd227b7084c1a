package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The stretches of a {@link TaskHistory}, as the lines of text in which they are stored. Lines with the same first fire
 * and reason are readings of one stretch, and the fullest counts.
 *
 * <p>Beside the ten worst and the worst of each day, it keeps those that would take their places as they expire: each stretch that fewer than ten
 * later ones outdo. Where these do not fit, the ones least likely to be needed go.
 */
final class HistoryStretches {

    static final String KEYWORD = "miss ";

    private static final int SHOWN = 10;
    private static final int FIELDS_BEFORE_BLAME = 5;

    /** Ten, and one for each day. There are more only while a clock that was set back leaves days ahead. */
    private static final int MOST_SHOWN = SHOWN + 31;

    private static final Comparator<Miss> WORST_FIRST =
            Comparator.comparingLong(Miss::count).thenComparing(Miss::last).reversed();

    private HistoryStretches() {}

    static boolean same(Miss one, Miss other) {
        return one.reason() == other.reason() && one.first().equals(other.first());
    }

    static List<Miss> worst(String lines, Instant since) {
        return shown(read(lines, since));
    }

    private static List<Miss> shown(List<Miss> worstFirst) {
        List<Miss> shown = new ArrayList<>();
        Set<Instant> days = new HashSet<>();
        for (Miss stretch : worstFirst) {
            boolean isWorstOfDay = days.add(stretch.last().truncatedTo(ChronoUnit.DAYS));
            if (shown.size() < (isWorstOfDay ? MOST_SHOWN : SHOWN)) {
                shown.add(stretch);
            }
        }
        return shown;
    }

    /** Returns the stretches most worth keeping, in at most so many characters. */
    static String compact(String lines, Instant now, int mostChars) {
        List<Miss> all = read(lines, now.minus(TaskHistory.KEPT));
        List<Miss> shown = shown(all);
        List<Miss> kept = new ArrayList<>(shown);
        all.stream()
                .filter(stretch -> !shown.contains(stretch))
                .map(stretch -> Map.entry(stretch, outdoneBy(stretch, all)))
                .filter(entry -> entry.getValue() < SHOWN)
                .sorted(Map.Entry.comparingByValue())
                .forEach(entry -> kept.add(entry.getKey()));
        List<String> texts =
                new ArrayList<>(kept.stream().map(HistoryStretches::toLine).toList());
        while (texts.stream().mapToInt(String::length).sum() > mostChars) {
            if (texts.size() > shown.size()) {
                texts.remove(texts.size() - 1);
            } else {
                // Only long names of blockers make these lines too long. The one least to blame is the last.
                String longest = Collections.max(texts, Comparator.comparingInt(HistoryStretches::lengthOfBlame));
                texts.set(texts.lastIndexOf(longest), longest.substring(0, longest.lastIndexOf(' ')) + "\n");
            }
        }
        return String.join("", texts);
    }

    private static int outdoneBy(Miss stretch, List<Miss> worstFirst) {
        int later = 0;
        for (Miss worse : worstFirst.subList(0, worstFirst.indexOf(stretch))) {
            later += worse.last().isBefore(stretch.last()) ? 0 : 1;
        }
        return later;
    }

    private static int lengthOfBlame(String line) {
        String[] fields = line.split(" ", FIELDS_BEFORE_BLAME + 1);
        return fields.length > FIELDS_BEFORE_BLAME ? fields[FIELDS_BEFORE_BLAME].length() : 0;
    }

    private static List<Miss> read(String lines, Instant oldest) {
        Set<Map.Entry<Instant, MissReason>> seen = new HashSet<>();
        List<Miss> stretches = new ArrayList<>();
        for (Miss stretch :
                lines.lines().map(HistoryStretches::parse).sorted(WORST_FIRST).toList()) {
            if (seen.add(Map.entry(stretch.first(), stretch.reason()))
                    && !stretch.last().isBefore(oldest)) {
                stretches.add(stretch);
            }
        }
        return stretches;
    }

    static String toLine(Miss stretch) {
        StringBuilder line = new StringBuilder(KEYWORD)
                .append(Nanos.sinceEpoch(stretch.first()))
                .append(' ')
                .append(Nanos.sinceEpoch(stretch.last()))
                .append(' ')
                .append(stretch.count())
                .append(' ')
                .append(stretch.reason().name().toLowerCase(Locale.ROOT));
        stretch.blockedBy().forEach(name -> line.append(' ').append(URLEncoder.encode(name, StandardCharsets.UTF_8)));
        return line.append('\n').toString();
    }

    static Miss parse(String line) {
        String[] fields = line.split(" ");
        return new Miss(
                Nanos.toInstant(Long.parseLong(fields[1])),
                Nanos.toInstant(Long.parseLong(fields[2])),
                Long.parseLong(fields[3]),
                MissReason.valueOf(fields[4].toUpperCase(Locale.ROOT)),
                Arrays.stream(fields)
                        .skip(FIELDS_BEFORE_BLAME)
                        .map(name -> URLDecoder.decode(name, StandardCharsets.UTF_8))
                        .toList());
    }
}
