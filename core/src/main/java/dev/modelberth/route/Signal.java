package dev.modelberth.route;

import java.util.Locale;

/** What a candidate is compared with the stable release on. Later releases may add more. */
public enum Signal {
  /** Replies that failed, or had not begun after half of their deadline. */
  FAILURES,
  /** Replies that took 1.25 times the stable release's recent median, and 25 ms more than it. */
  SLOW_REPLIES,
  /** Replies with any of the reply check's faults, but for the next. */
  FAULTY_REPLIES,
  /** Replies that ran into the limit on output tokens. */
  UNFINISHED_REPLIES,
  /** Thumbs down and regenerates. */
  DISLIKES,
  /** Thumbs up. Here alone, fewer is worse. */
  LIKES,
  /** Battles between the two in the arena, whenever they were held, that this side lost. */
  LOST_VOTES;

  /** As reports spell it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
