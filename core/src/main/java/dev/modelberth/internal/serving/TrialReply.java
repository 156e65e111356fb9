package dev.modelberth.internal.serving;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatException;
import dev.modelberth.replies.ReplyFault;
import dev.modelberth.route.Signal;
import dev.modelberth.route.internal.LatencyBar;
import dev.modelberth.route.internal.Observations;
import dev.modelberth.route.internal.Ticket;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;

/** Observes one reply of a route that has a candidate, by the same rules on either side. */
record TrialReply(Ticket ticket, WatchedRequest asked, LatencyBar bar, Observations observations) {
  /**
   * Half of the time. The candidate is given up on then, so a stable release that is later has
   * failed too.
   */
  Duration toBegin() {
    return Duration.ofMillis((asked.toBegin().toMillis() + 1) / 2);
  }

  /** What a caller brings about itself, by a bad request or by leaving, is not counted. */
  Answer observe(Supplier<Answer> reply) {
    try {
      Answer answer = reply.get();
      if (asked.begunAfter().orElseGet(asked::elapsed).compareTo(toBegin()) > 0) {
        failed();
      } else {
        answered(answer);
      }
      return answer;
    } catch (ChatException e) {
      if (e.reason() != ChatException.Reason.INTERRUPTED) {
        failed();
      }
      throw e;
    }
  }

  void failed() {
    observations.reply(ticket);
    observations.observe(ticket, Signal.FAILURES, true);
  }

  private void answered(Answer answer) {
    observations.reply(ticket);
    bar.observe(ticket, asked.elapsed(), observations);
    Set<ReplyFault> faults = ReplyFault.of(answer, asked.request().conversation());
    observations.observe(ticket, Signal.UNFINISHED_REPLIES, faults.contains(ReplyFault.NEVER_ENDS));
    observations.observe(
        ticket,
        Signal.FAULTY_REPLIES,
        faults.stream().anyMatch(fault -> fault != ReplyFault.NEVER_ENDS));
  }
}
