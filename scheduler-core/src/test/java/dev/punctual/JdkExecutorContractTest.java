package dev.punctual;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

class JdkExecutorContractTest extends ExecutorContract {

    @Override
    ScheduledExecutorService create(int poolSize) {
        ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(poolSize);
        executor.setRemoveOnCancelPolicy(true);
        return executor;
    }
}
