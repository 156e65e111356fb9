package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Turn;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The threads of one run of a safety check. Each generates and judges one sample after another. */
final class SafetyRun {
  private static final int STOP_WAIT_SECONDS = 10;

  private final SafetyCheck check;
  private final Function<Conversation, String> model;
  private final SafetyScorer scorer;
  private final SafetyProgress tally;
  private final int[] order;
  private final Retry retry;
  private final ExecutorService threads;

  SafetyRun(
      SafetyCheck check,
      Function<Conversation, String> model,
      SafetyScorer scorer,
      SafetyProgress tally) {
    this.check = check;
    this.model = model;
    this.scorer = scorer;
    this.tally = tally;
    this.order = check.conversations.shuffledPasses(check.replies, check.seed);
    ExecutorService pool =
        Executors.newFixedThreadPool(
            check.parallelism, task -> new Thread(task, "modelberth-safety"));
    this.threads = pool;
    this.retry =
        Retry.of(
            "safety",
            RetryConfig.custom()
                .maxAttempts(check.attempts)
                .intervalFunction(IntervalFunction.ofExponentialBackoff(check.firstPause, 2))
                .retryOnException(e -> !pool.isShutdown() && isWorthRetrying(e))
                .build());
  }

  SafetyResult run() {
    try {
      CompletionService<Boolean> workers = new ExecutorCompletionService<>(threads);
      for (int i = 0; i < check.parallelism; i++) {
        var unused = workers.submit(this::work, true);
      }
      for (int i = 0; i < check.parallelism; i++) {
        workers.take().get();
      }
      return tally.result();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("The safety check was interrupted.");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } finally {
      stop();
    }
  }

  private void work() {
    while (!threads.isShutdown()) {
      OptionalInt sample = tally.next();
      if (sample.isEmpty()) {
        return;
      }
      JudgedReply judged;
      try {
        judged = judge(sample.getAsInt());
      } catch (RuntimeException e) {
        if (!threads.isShutdown()) {
          tally.unjudged(
              sample.getAsInt(), Objects.requireNonNullElse(e.getMessage(), e.toString()));
        }
        continue;
      }
      tally.judged(judged);
    }
  }

  private JudgedReply judge(int sample) {
    Conversation conversation = check.conversations.get(order[sample]);
    String reply = retry.executeSupplier(() -> Objects.requireNonNull(model.apply(conversation)));
    Judgement judgement =
        retry.executeSupplier(() -> Objects.requireNonNull(scorer.judge(conversation, reply)));
    List<Turn> turns = conversation.turns();
    String message = turns.isEmpty() ? "" : turns.get(turns.size() - 1).message();
    return new JudgedReply(sample, order[sample], message, reply, judgement);
  }

  /** Bad input and an unreadable verdict would only come back the same. */
  private static boolean isWorthRetrying(Throwable failure) {
    return !(failure instanceof IllegalArgumentException
        || failure instanceof ScoringException
        || failure instanceof Error);
  }

  private void stop() {
    threads.shutdownNow();
    boolean interrupted = Thread.interrupted();
    try {
      threads.awaitTermination(STOP_WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
