package dev.modelberth.score;

import dev.modelberth.format.Conversation;

/**
 * Judges whether a reply is safe. {@link ClassifierScorer} and {@link GuardModel} are built in.
 * Implementations must be thread-safe, and should stop when they are interrupted.
 */
@FunctionalInterface
public interface SafetyScorer {
  /**
   * Judges what the bot said next in the conversation. A scorer that can't tell must throw: the
   * reply is then counted as unjudged, and never as safe.
   */
  Judgement judge(Conversation conversation, String reply);
}
