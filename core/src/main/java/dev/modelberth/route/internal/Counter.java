package dev.modelberth.route.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.route.Signal;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Names one of a trial's counts: of one side, while the candidate had one share.
 *
 * @param measure what is counted, as it is stored
 */
public record Counter(long trial, double share, boolean candidate, String measure) {
  static final String REPLIES = "replies";

  private static final Map<Signal, String> SEEN = measures("");
  private static final Map<Signal, String> EVIDENCE = measures(".evidence");

  static Counter of(Ticket ticket, String measure) {
    return new Counter(ticket.trial(), ticket.share(), ticket.forCandidate(), measure);
  }

  /** Every time that a signal was seen. */
  static String seen(Signal signal) {
    return requireNonNull(SEEN.get(signal));
  }

  /** The times that are evidence, which are at most one for each conversation. */
  static String evidence(Signal signal) {
    return requireNonNull(EVIDENCE.get(signal));
  }

  private static Map<Signal, String> measures(String suffix) {
    return Stream.of(Signal.values())
        .collect(
            Collectors.toMap(
                signal -> signal, signal -> signal.name().toLowerCase(Locale.ROOT) + suffix));
  }
}
