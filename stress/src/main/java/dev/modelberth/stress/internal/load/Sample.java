package dev.modelberth.stress.internal.load;

import dev.modelberth.inference.internal.Reply;
import dev.modelberth.stress.Failure;
import dev.modelberth.stress.Metric;
import org.jspecify.annotations.Nullable;

/**
 * One request. Instants are by {@link System#nanoTime}.
 *
 * @param startAt when its clock started: when it was due, or else when it was sent
 * @param delay the nanoseconds that the client spent between being able to send it and doing so
 * @param failure null for a success
 */
public record Sample(
    long startAt,
    long sentAt,
    long endAt,
    long delay,
    Reply reply,
    int candidates,
    @Nullable Failure failure) {
  /** NaN if this request has no such time. */
  public double seconds(Metric metric) {
    return switch (metric) {
      case LATENCY -> (endAt - startAt) / 1e9;
      case TTFT -> reply.pieces() == 0 ? Double.NaN : (reply.firstTextAt() - startAt) / 1e9;
      case TPOT -> {
        double laterTokens = (double) reply.outputTokens() / candidates - 1;
        yield reply.pieces() < 2 || laterTokens <= 0
            ? Double.NaN
            : (reply.lastTextAt() - reply.firstTextAt()) / 1e9 / laterTokens;
      }
    };
  }
}
