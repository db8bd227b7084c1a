package dev.punctual.internal.forecast;

/** Refuses a forecast because too many others are being made or waiting. Asking again later can succeed. */
public final class ForecastBusyException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    ForecastBusyException(int inProgress) {
        super(inProgress + " forecasts are being made or waiting already; ask again in a few seconds");
    }
}
