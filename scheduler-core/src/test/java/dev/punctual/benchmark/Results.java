package dev.punctual.benchmark;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Every round's figures. */
final class Results {

    private final Map<Figure, Map<Subject, List<Double>>> samples = new EnumMap<>(Figure.class);

    static String format(double value) {
        return String.format(Locale.ROOT, value != 0 && Math.abs(value) < 10 ? "%.1f" : "%,.0f", value);
    }

    void add(Figure figure, Subject subject, double value) {
        List<Double> rounds = samples.computeIfAbsent(figure, unused -> new EnumMap<>(Subject.class))
                .computeIfAbsent(subject, unused -> new ArrayList<>());
        rounds.add(value);
        rounds.sort(null);
    }

    Set<Figure> figures() {
        return samples.keySet();
    }

    Map<Subject, Double> medians(Figure figure) {
        Map<Subject, Double> medians = new EnumMap<>(Subject.class);
        samples.get(figure).forEach((subject, rounds) -> medians.put(subject, median(rounds)));
        return medians;
    }

    /** Returns a Markdown table of medians, each with the range of its rounds. */
    String table() {
        Set<Subject> subjects = new TreeSet<>();
        samples.values().forEach(row -> subjects.addAll(row.keySet()));
        StringBuilder table = new StringBuilder();
        table.append(line("", subjects.stream().map(subject -> subject.title).toList()));
        table.append(line("---", subjects.stream().map(subject -> "--:").toList()));
        samples.forEach((figure, row) -> table.append(line(
                figure.title + ", " + figure.unit,
                subjects.stream().map(subject -> cell(row.get(subject))).toList())));
        return table.toString();
    }

    private static String line(String heading, List<String> cells) {
        return cells.stream().collect(Collectors.joining(" | ", "| " + heading + " | ", " |\n"));
    }

    private static String cell(List<Double> rounds) {
        if (rounds == null) {
            return "";
        }
        String least = format(rounds.get(0));
        String most = format(rounds.get(rounds.size() - 1));
        return least.equals(most) ? least : format(median(rounds)) + " (" + least + "–" + most + ")";
    }

    private static double median(List<Double> sorted) {
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
