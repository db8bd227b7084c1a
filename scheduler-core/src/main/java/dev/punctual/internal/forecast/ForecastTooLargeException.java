package dev.punctual.internal.forecast;

/** Refuses a forecast that would take too long to make. */
final class ForecastTooLargeException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    ForecastTooLargeException(String cause) {
        super(cause + "; ask for a shorter horizon");
    }
}
