package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Bounds what forecasting can cost: one is made at a time, three may wait, and an answer is reused for three seconds. */
public final class ForecastCache {

    private static final long FRESH_FOR = 3 * Nanos.SECOND;
    private static final int MOST_KEPT = 16;
    private static final int MOST_IN_PROGRESS = 4;

    private record Question(Duration horizon, @Nullable Integer poolSize) {}

    private record Answer(Forecast forecast, long madeAt) {}

    private final Engine engine;
    private final Semaphore inProgress = new Semaphore(MOST_IN_PROGRESS);

    /** Filled under this object's lock; read and emptied without it, so that neither waits for a forecast. */
    private final Map<Question, Answer> answers = new ConcurrentHashMap<>();

    public ForecastCache(Engine engine) {
        this.engine = engine;
        engine.addListener(new EngineListener() {
            @Override
            public void registered(ManagedTask task) {
                answers.clear();
            }
        });
    }

    /**
     * Returns a recent forecast for the given pool size, or else for the engine's.
     *
     * @throws IllegalArgumentException past a limit
     * @throws ForecastBusyException if too many requests are waiting already
     */
    public Forecast get(Duration horizon, @Nullable Integer poolSize) {
        Question question = new Question(horizon, poolSize);
        Answer known = answers.get(question);
        if (known != null && isFresh(known)) {
            return known.forecast();
        }
        if (!inProgress.tryAcquire()) {
            throw new ForecastBusyException(MOST_IN_PROGRESS);
        }
        try {
            return make(question);
        } finally {
            inProgress.release();
        }
    }

    /** Returns a day's forecast of just these tasks. It waits for any other, and is never refused as busy. */
    synchronized Forecast of(ForecastInput input, long mostFires) {
        return Forecaster.forecast(input, engine.settings(), Forecaster.DEFAULT_HORIZON, null, mostFires);
    }

    private synchronized Forecast make(Question question) {
        answers.values().removeIf(answer -> !isFresh(answer));
        Answer madeMeanwhile = answers.get(question);
        if (madeMeanwhile != null) {
            return madeMeanwhile.forecast();
        }
        Forecast forecast = Forecaster.forecast(engine, question.horizon(), question.poolSize());
        if (answers.size() < MOST_KEPT) {
            answers.put(question, new Answer(forecast, engine.timebase().nanoTime()));
        }
        return forecast;
    }

    private boolean isFresh(Answer answer) {
        return engine.timebase().nanoTime() - answer.madeAt() < FRESH_FOR;
    }
}
