package dev.punctual;

import java.util.concurrent.ScheduledExecutorService;

class PunctualExecutorContractTest extends ExecutorContract {

    @Override
    ScheduledExecutorService create(int poolSize) {
        return PunctualExecutor.create(poolSize);
    }
}
