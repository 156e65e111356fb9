package dev.modelberth.source;

import io.github.resilience4j.core.functions.Either;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries again after an IOException: with growing waits, or after as long as the Hub asks. */
final class HubRetries {
  private static final Logger LOG = LoggerFactory.getLogger(HubRetries.class);
  private static final long LONGEST_BACKOFF_MILLIS = 30_000;

  interface Attempt<T> {
    T run() throws IOException;
  }

  /** An answer that says to try again, not before the given time has passed. */
  static final class TryLater extends IOException {
    private final Duration pause;

    TryLater(String message, Duration pause) {
      super(message);
      this.pause = pause;
    }
  }

  private final Duration firstWait;
  private final Retry retry;

  HubRetries(int attempts, Duration firstWait) {
    this.firstWait = firstWait;
    this.retry =
        Retry.of(
            "hub",
            RetryConfig.custom()
                .maxAttempts(attempts)
                .retryOnException(HubRetries::isTransient)
                .intervalBiFunction(this::waitMillis)
                .build());
  }

  /** The first success, or the last failure. */
  <T> T run(Attempt<T> attempt) throws IOException {
    try {
      return retry.executeCallable(attempt::run);
    } catch (IOException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private static boolean isTransient(Throwable failure) {
    return failure instanceof IOException
        && !(failure instanceof SSLPeerUnverifiedException)
        && !(failure.getCause() instanceof CertificateException)
        && !Thread.currentThread().isInterrupted();
  }

  private long waitMillis(int failures, Either<Throwable, Object> outcome) {
    double doubled = firstWait.toMillis() * Math.pow(2, failures - 1);
    // Many workers fail at once, and shouldn't all come back at once.
    double spread = ThreadLocalRandom.current().nextDouble(0.75, 1.25);
    long millis = (long) (Math.min(doubled, LONGEST_BACKOFF_MILLIS) * spread);
    if (outcome.getLeft() instanceof TryLater later && later.pause.toMillis() > millis) {
      LOG.info("Waiting {} s, since {}", later.pause.toSeconds(), later.getMessage());
      return later.pause.toMillis();
    }
    LOG.debug("Trying the Hub again in {} ms after {}", millis, outcome.getLeft().toString());
    return millis;
  }
}
