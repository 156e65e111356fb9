package dev.modelberth.route.internal;

import dev.modelberth.route.Signal;
import java.util.Locale;

/**
 * Names one of a trial's counts: of one side, while the candidate had one share.
 *
 * @param measure what is counted, as it is stored
 */
public record Counter(long trial, double share, boolean candidate, String measure) {
  static final String REPLIES = "replies";

  static Counter of(Ticket ticket, String measure) {
    return new Counter(ticket.trial(), ticket.share(), ticket.forCandidate(), measure);
  }

  /** Every time that a signal was seen. */
  static String seen(Signal signal) {
    return signal.name().toLowerCase(Locale.ROOT);
  }

  /** The times that are evidence, which are at most one for each conversation. */
  static String evidence(Signal signal) {
    return seen(signal) + ".evidence";
  }
}
