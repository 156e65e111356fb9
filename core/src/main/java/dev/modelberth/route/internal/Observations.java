package dev.modelberth.route.internal;

import dev.modelberth.route.Feedback;
import dev.modelberth.route.Signal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What one host has seen of its trials and not yet stored. Thread-safe, and bounded in size.
 *
 * <p>A conversation's replies all go to one side, so they are not independent: one user with a
 * prompt that breaks any model would look like a broken release. So a conversation is evidence once
 * for each signal, over all hosts. For a rare signal that is its first occurrence. A common one
 * would in the end occur in every conversation, so there the first reply decides.
 */
public final class Observations {
  private static final int MOST_WAITING = 5_000;
  private static final int MOST_REMEMBERED = 50_000;

  private final Map<Counter, Long> counts = new HashMap<>();
  private final List<Claim> claims = new ArrayList<>();

  /** Spares the database claims that it would refuse. */
  private final Set<Claim.Key> remembered = new HashSet<>();

  /**
   * A conversation's one say on a signal, unless another host has stored it first.
   *
   * @param adds the count that then grows by one, if the signal was seen
   */
  public record Claim(Key key, Optional<Counter> adds) {
    /** What is claimed. */
    public record Key(long trial, long draw, Signal signal) {}
  }

  /** What is stored together. */
  public record Batch(Map<Counter, Long> counts, List<Claim> claims) {
    public static final Batch EMPTY = new Batch(Map.of(), List.of());
  }

  /** Counts a reply that was asked for, however it ends. */
  public synchronized void reply(Ticket ticket) {
    add(Counter.of(ticket, Counter.REPLIES));
  }

  /** Notes whether a reply showed a signal. */
  public synchronized void observe(Ticket ticket, Signal signal, boolean seen) {
    boolean common = signal == Signal.SLOW_REPLIES || signal == Signal.UNFINISHED_REPLIES;
    Counter evidence = Counter.of(ticket, Counter.evidence(signal));
    if (seen) {
      add(Counter.of(ticket, Counter.seen(signal)));
    }
    if (ticket.keyed() && (seen || common)) {
      claim(ticket, signal, Optional.of(evidence).filter(unused -> seen));
    } else if (seen) {
      add(evidence);
    }
  }

  /** Even without a key it is claimed, since it may be sent twice. */
  public synchronized void feedback(Ticket ticket, Feedback feedback) {
    Signal signal = feedback == Feedback.THUMB_UP ? Signal.LIKES : Signal.DISLIKES;
    observe(new Ticket(ticket.trial(), ticket.share(), ticket.draw(), true), signal, true);
  }

  /** Hands over what is waiting. */
  public synchronized Batch take() {
    Batch batch = new Batch(Map.copyOf(counts), List.copyOf(claims));
    counts.clear();
    claims.clear();
    return batch;
  }

  private void add(Counter counter) {
    if (counts.size() < MOST_WAITING || counts.containsKey(counter)) {
      counts.merge(counter, 1L, Long::sum);
    }
  }

  /** What is dropped is dropped from both sides alike, which costs power but not validity. */
  private void claim(Ticket ticket, Signal signal, Optional<Counter> adds) {
    if (remembered.size() == MOST_REMEMBERED) {
      remembered.clear();
    }
    Claim.Key key = new Claim.Key(ticket.trial(), ticket.draw(), signal);
    if (claims.size() < MOST_WAITING && remembered.add(key)) {
      claims.add(new Claim(key, adds));
    }
  }
}
