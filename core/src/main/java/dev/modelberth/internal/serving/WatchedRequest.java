package dev.modelberth.internal.serving;

import dev.modelberth.chat.ChatRequest;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A request that may be asked of several chats in turn, until one has handed over a piece. */
final class WatchedRequest {
  private final long start = System.nanoTime();
  private final Duration allowed;
  private final ChatRequest request;
  private @Nullable Duration begunAfter;

  WatchedRequest(ChatRequest asked, Duration allowed) {
    this.allowed = allowed;
    ChatRequest.Builder watched = asked.toBuilder();
    asked.onText().map(this::noting).ifPresent(watched::onText);
    asked.onReasoning().map(this::noting).ifPresent(watched::onReasoning);
    this.request = watched.build();
  }

  ChatRequest request() {
    return request;
  }

  /** The request, with the time that is left. */
  ChatRequest.Builder rest() {
    ChatRequest.Builder rest = request.toBuilder().deadline(leftOf(allowed));
    request.beginWithin().map(this::leftOf).ifPresent(rest::beginWithin);
    return rest;
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  /** The time that is left for a reply to begin. */
  Duration leftToBegin() {
    return leftOf(toBegin());
  }

  Duration toBegin() {
    return request.beginWithin().filter(time -> time.compareTo(allowed) < 0).orElse(allowed);
  }

  /** When the first piece was handed over, if one was. */
  Optional<Duration> begunAfter() {
    return Optional.ofNullable(begunAfter);
  }

  boolean canBeAskedAgain() {
    return begunAfter == null
        && elapsed().compareTo(toBegin()) < 0
        && !Thread.currentThread().isInterrupted();
  }

  private Duration leftOf(Duration time) {
    return Duration.ofMillis(Math.max(1, time.toMillis() - elapsed().toMillis()));
  }

  private Consumer<String> noting(Consumer<String> pieces) {
    return piece -> {
      if (begunAfter == null) {
        begunAfter = elapsed();
      }
      pieces.accept(piece);
    };
  }
}
