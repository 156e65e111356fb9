package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;

/** Chooses the member of a blend that replies. Implementations must be thread-safe and quick. */
@FunctionalInterface
public interface Router {
  /**
   * Returns one of {@code members}. If that one fails, the router is asked again without it.
   *
   * @param members those that are available and not yet tried for this reply. Never empty
   */
  Blend.Member choose(Conversation conversation, List<Blend.Member> members);

  /** Draws a member at random, in proportion to its weight. This is the default. */
  static Router byWeight() {
    return byWeight(() -> ThreadLocalRandom.current().nextDouble());
  }

  /** The same, with the host's own source of numbers from 0 up to 1. */
  static Router byWeight(DoubleSupplier random) {
    return (conversation, members) -> {
      double rest = random.getAsDouble() * members.stream().mapToDouble(Blend.Member::weight).sum();
      for (Blend.Member member : members) {
        rest -= member.weight();
        if (rest < 0) {
          return member;
        }
      }
      return members.get(members.size() - 1);
    };
  }
}
