package dev.punctual.benchmark;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws the medians as SVG: one panel of bars for each headline figure, each on its own scale from zero. */
final class Chart {

    private static final int COLUMNS = 2;
    private static final int PANEL_WIDTH = 420;
    private static final int PANEL_HEIGHT = 160;
    private static final int MARGIN = 20;
    private static final int LABEL_WIDTH = 70;
    private static final int LONGEST_BAR = 260;
    private static final int BAR_PITCH = 22;

    private final StringBuilder svg = new StringBuilder();

    static String of(Results results) {
        List<Figure> figures =
                results.figures().stream().filter(figure -> figure.charted).toList();
        int width = COLUMNS * PANEL_WIDTH + MARGIN;
        int height = (figures.size() + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT + MARGIN;
        Chart chart = new Chart();
        chart.add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' role='img'", width, height);
        chart.add(" font-family='sans-serif' font-size='13' fill='#1f2328'>");
        chart.add("<title>Timers compared. Shorter bars are better.</title>");
        chart.add("<rect width='100%%' height='100%%' fill='#fff'/>");
        for (int index = 0; index < figures.size(); index++) {
            int left = MARGIN + index % COLUMNS * PANEL_WIDTH;
            int top = MARGIN + index / COLUMNS * PANEL_HEIGHT;
            chart.add("<g transform='translate(%d %d)'>", left, top);
            chart.panel(figures.get(index), results.medians(figures.get(index)));
            chart.add("</g>");
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void panel(Figure figure, Map<Subject, Double> medians) {
        medians.remove(Subject.SPIN);
        add("<text y='12'><tspan font-weight='bold'>%s</tspan>, %s</text>", figure.title, figure.unit);
        double largest = medians.values().stream().reduce(1.0, Math::max);
        int top = 0;
        for (Map.Entry<Subject, Double> bar : medians.entrySet()) {
            top += BAR_PITCH;
            long length = Math.max(1, Math.round(bar.getValue() / largest * LONGEST_BAR));
            String colour = bar.getKey() == Subject.PUNCTUAL ? "#0969da" : "#afb8c1";
            add("<text y='%d'>%s</text>", top + 13, bar.getKey().title);
            add("<rect x='%d' y='%d' width='%d' height='16' fill='%s'/>", LABEL_WIDTH, top, length, colour);
            add("<text x='%d' y='%d'>%s</text>", LABEL_WIDTH + length + 6, top + 13, Results.format(bar.getValue()));
        }
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
