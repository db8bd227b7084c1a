package com.example.neighbours

import java.io.IOException
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.delay
import org.springframework.scheduling.annotation.Scheduled

/** Final, as Kotlin classes are, so nothing can put a proxy before it. */
class SuspendingJobs {

    val cancelled = AtomicInteger()

    @Scheduled(fixedRateString = "1h")
    suspend fun fails() {
        delay(50)
        throw IOException("no route")
    }

    @Scheduled(fixedRateString = "1h")
    suspend fun succeeds() {
        delay(50)
    }

    @Scheduled(fixedDelay = 10)
    suspend fun hangs() {
        try {
            awaitCancellation()
        } finally {
            cancelled.incrementAndGet()
        }
    }
}
