package dev.modelberth;

import dev.modelberth.arena.Evidence;
import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Pairing.Contender;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.internal.lifecycle.RatingFit;
import dev.modelberth.internal.serving.Chats;
import dev.modelberth.internal.serving.Classifiers;
import dev.modelberth.internal.serving.PendingReply;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.BattleStore;
import dev.modelberth.registry.internal.Entrant;
import dev.modelberth.registry.internal.RatingStore;
import dev.modelberth.submission.UnknownSubmissionException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/**
 * Battles between the deployed submissions, and their ratings. Thread-safe, and shared by every
 * host on the database: one can start a battle and another take its vote.
 */
public final class Arena {
  private final BattleStore battles;
  private final RatingStore ratings;
  private final RatingFit.Rules rules;
  private final Chats chats;
  private final Classifiers classifiers;
  private final Clock clock;

  Arena(
      BattleStore battles,
      RatingStore ratings,
      RatingFit.Rules rules,
      Chats chats,
      Classifiers classifiers,
      Clock clock) {
    this.battles = battles;
    this.ratings = ratings;
    this.rules = rules;
    this.chats = chats;
    this.classifiers = classifiers;
    this.clock = clock;
  }

  /**
   * Draws a pair and gets both replies at once. A model whose circuit breaker is open sits out. The
   * battle can be voted on for a week.
   *
   * @throws NoOpponentException if fewer than two models can answer
   * @throws ChatException if either gives no reply; no battle is stored
   */
  public Battle battle(Conversation conversation) {
    Pairing pairing = draw(id -> isChatModel(id) && answers(id));
    Chat leftChat = chats.of(pairing.left());
    Chat rightChat = chats.of(pairing.right());
    try (PendingReply pending = new PendingReply(rightChat, conversation)) {
      Reply left = leftChat.reply(conversation);
      Reply right = pending.await();
      String id = UUID.randomUUID().toString();
      battles.open(id, pairing, length(left), length(right));
      return new Battle(id, pairing, left, right);
    }
  }

  /**
   * Draws a pair of deployed submissions, for a host that gets the replies itself and then calls
   * {@link #record}.
   *
   * @throws NoOpponentException if there are fewer than two
   */
  public Pairing draw() {
    return draw(this::isChatModel);
  }

  /**
   * Votes on a {@link #battle}. Only its first vote counts.
   *
   * @return the vote that counts, which names the two submissions
   * @throws IllegalArgumentException if there is no such battle
   */
  public Vote vote(String battleId, Winner winner) {
    return battles
        .vote(battleId, winner)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "There is no battle " + battleId + ". One without a vote is kept for a week."))
        .vote();
  }

  /**
   * Records a battle that the host ran itself, between submissions of any status.
   *
   * @return false, with nothing changed, if that battle has a vote already
   * @throws UnknownSubmissionException if either side is no submission
   * @throws IllegalArgumentException if the id belongs to another pairing
   */
  public boolean record(Vote vote) {
    return battles.record(vote);
  }

  /** The best 100 of the last stored fit. */
  public Leaderboard leaderboard() {
    return leaderboard(0, 100);
  }

  /** A page of the last stored fit. Nothing is computed, so it is quick at any size. */
  public Leaderboard leaderboard(int offset, int limit) {
    if (offset < 0 || limit < 1) {
      throw new IllegalArgumentException(
          "A page starts at 0 or later and holds at least 1 model, not %d and %d."
              .formatted(offset, limit));
    }
    RatingStore.Fit fit = ratings.fit();
    return new Leaderboard(
        ratings.page(offset, limit).stream().map(this::standing).toList(),
        fit.models() == 0 ? Optional.empty() : Optional.of(fit.time()),
        fit.models(),
        fit.battles(),
        fit.groups(),
        fit.approximate(),
        fit.method().controlsLength()
            ? OptionalDouble.of(fit.lengthEffect())
            : OptionalDouble.empty());
  }

  /** The deployed submissions, best first, and then those that have no rating yet. */
  public List<Standing> inService() {
    return ratings.listInService().stream().map(this::standing).toList();
  }

  /**
   * Where one submission stands.
   *
   * @throws UnknownSubmissionException if there is none of that id
   */
  public Standing standing(String submissionId) {
    return standing(ratings.get(submissionId));
  }

  /** Fits the ratings to every vote so far and stores them, as {@link Modelberth#maintain} does. */
  public void refit() {
    new RatingFit(ratings, rules).save(clock.instant());
  }

  private Standing standing(RatingStore.Listed listed) {
    Entrant entrant = listed.entrant();
    return new Standing(
        listed.submission(),
        entrant.rating(),
        entrant.battles(),
        entrant.wins(),
        entrant.ties(),
        entrant.ineligibleReason(entrant.rating(), rules.minRankedBattles()));
  }

  /** Only the models that are drawn are tested, since a test can cost a query. */
  private Pairing draw(Predicate<String> able) {
    List<Entrant> entrants = ratings.inService();
    double typical = Evidence.bar(entrants.stream().flatMap(e -> e.rating().stream()).toList());
    List<Contender> pool = new ArrayList<>();
    for (Entrant entrant : entrants) {
      double rating = entrant.rating().map(Rating::rating).orElse(typical);
      pool.add(new Contender(entrant.id(), rating, entrant.battles()));
    }
    while (pool.size() >= 2) {
      Pairing pairing = Pairing.draw(pool, ThreadLocalRandom.current());
      List<String> drawn = List.of(pairing.left(), pairing.right());
      if (!pool.removeIf(model -> drawn.contains(model.name()) && !able.test(model.name()))) {
        return pairing;
      }
    }
    throw new NoOpponentException(pool.size());
  }

  private boolean isChatModel(String id) {
    return !classifiers.isClassifier(id);
  }

  private boolean answers(String id) {
    try {
      return chats.of(id).isAvailable();
    } catch (DatabaseException e) {
      throw e;
    } catch (RuntimeException e) {
      return false; // It has just left service, or is a blend whose members have.
    }
  }

  private static int length(Reply reply) {
    return reply.text().codePointCount(0, reply.text().length());
  }
}
