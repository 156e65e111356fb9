package dev.modelberth.examples.bench;

import dev.modelberth.route.Feedback;
import dev.modelberth.route.Promotion;
import dev.modelberth.route.Signal;
import dev.modelberth.route.internal.Counter;
import dev.modelberth.route.internal.LatencyBar;
import dev.modelberth.route.internal.Observations;
import dev.modelberth.route.internal.Ticket;
import dev.modelberth.route.internal.TrialCounts;
import dev.modelberth.stress.Verdict;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Promotions with made-up replies, through the code that observes and judges real ones. */
public final class PromotionSimulation {
  private static final Promotion PROMOTION = Promotion.builder().build();
  private static final int LOOK_EVERY = 20;
  private static final double REPLIES_A_SECOND = 100;

  /** Replies in one step, after which it is inconclusive. */
  private static final int PATIENCE = 100_000;

  private static final double FAILURES = 0.01;

  /**
   * A kind of traffic and of candidate.
   *
   * @param conversations whether users have keys and ten turns each, and differ from one another
   * @param pause the least replies in a step
   */
  private record Case(
      String name,
      int runs,
      boolean conversations,
      int pause,
      double moreFailures,
      double latencyRatio) {}

  /** A reply in progress, and what is seen of it when it ends. */
  private record Pending(double endsAt, Runnable observe) {}

  private record Ending(Verdict.Outcome outcome, long replies, long onCandidate) {}

  private final Case traffic;
  private final SplittableRandom random;
  private final Observations observations = new Observations();
  private final LatencyBar bar = new LatencyBar();
  private final Map<Counter, Long> counts = new HashMap<>();
  private final User[] users = new User[50];
  private final Queue<Pending> pending =
      new PriorityQueue<>(Comparator.comparingDouble(Pending::endsAt));
  private long replies;
  private long onCandidate;

  /** One in fifty users has prompts that make half of any release's replies fail. */
  private final class User {
    final long draw = random.nextLong();
    final double slowness = traffic.conversations() ? Math.exp(0.4 * random.nextGaussian()) : 1;
    final double failures = !traffic.conversations() ? FAILURES : random.nextInt(50) == 0 ? 0.5 : 0;
    int turnsLeft = traffic.conversations() ? 10 : 1;
  }

  private PromotionSimulation(Case traffic, long seed) {
    this.traffic = traffic;
    this.random = new SplittableRandom(seed);
  }

  public static void main(String[] args) {
    System.out.println("Promotions " + PROMOTION + ", looked at every " + LOOK_EVERY + " replies");
    System.out.printf(
        "%-38s %5s %6s %12s   %s%n",
        "Candidate",
        "Runs",
        "Worse",
        "Inconclusive",
        "Replies to catch it: all, its own (median; p90)");
    for (Case each :
        List.of(
            new Case("equal", 400, false, 0, 0, 1),
            new Case("equal, in conversations", 400, true, 0, 0, 1),
            new Case("equal, but twice as fast", 400, true, 0, 0, 0.5),
            new Case("equal, 20,000 replies a step", 50, true, 20_000, 0, 1),
            new Case("fails 6% against 1%", 400, false, 0, 0.05, 1),
            new Case("fails 6% against 1%, in conversations", 400, true, 0, 0.05, 1),
            new Case("1.5x the latency", 400, false, 0, 0, 1.5),
            new Case("1.5x the latency, in conversations", 400, true, 0, 0, 1.5))) {
      report(
          each,
          LongStream.range(0, each.runs())
              .parallel()
              .mapToObj(seed -> new PromotionSimulation(each, seed).run())
              .toList());
    }
  }

  private static void report(Case each, List<Ending> endings) {
    List<Ending> worse =
        endings.stream().filter(ending -> ending.outcome() == Verdict.Outcome.FAIL).toList();
    long inconclusive =
        endings.stream().filter(ending -> ending.outcome() == Verdict.Outcome.INCONCLUSIVE).count();
    boolean equal = each.moreFailures() == 0 && each.latencyRatio() <= 1;
    System.out.printf(
        "%-38s %5d %5.1f%% %11.1f%%   %s%n",
        each.name(),
        each.runs(),
        100.0 * worse.size() / each.runs(),
        100.0 * inconclusive / each.runs(),
        equal ? "" : spread(worse, Ending::replies) + ", " + spread(worse, Ending::onCandidate));
    if (equal && worse.size() + inconclusive > 0.05 * each.runs()) {
      throw new IllegalStateException(
          "An equal candidate was rolled back in more than 1 in 20 promotions.");
    }
  }

  private static String spread(List<Ending> endings, ToLongFunction<Ending> count) {
    long[] sorted = endings.stream().mapToLong(count).sorted().toArray();
    return "(%,d; %,d)".formatted(sorted[sorted.length / 2], sorted[sorted.length * 9 / 10]);
  }

  private Ending run() {
    for (double share : PROMOTION.steps()) {
      Verdict.Outcome outcome = step(share);
      if (outcome != Verdict.Outcome.PASS) {
        return new Ending(outcome, replies, onCandidate);
      }
    }
    return new Ending(Verdict.Outcome.PASS, replies, onCandidate);
  }

  private Verdict.Outcome step(double share) {
    for (int inStep = LOOK_EVERY; inStep < PATIENCE; inStep += LOOK_EVERY) {
      for (int i = 0; i < LOOK_EVERY; i++) {
        reply(share);
      }
      Observations.Batch batch = observations.take();
      batch.counts().forEach((counter, count) -> counts.merge(counter, count, Long::sum));
      batch
          .claims()
          .forEach(
              claim -> claim.adds().ifPresent(counter -> counts.merge(counter, 1L, Long::sum)));
      Verdict verdict = PROMOTION.judge(new TrialCounts(1, counts).compare(share, 0, 0));
      if (verdict.outcome() == Verdict.Outcome.FAIL
          || (verdict.passed() && inStep >= traffic.pause())) {
        return verdict.outcome();
      }
    }
    return Verdict.Outcome.INCONCLUSIVE;
  }

  private void reply(double share) {
    int seat = random.nextInt(users.length);
    if (users[seat] == null || users[seat].turnsLeft == 0) {
      users[seat] = new User();
    }
    User user = users[seat];
    user.turnsLeft--;
    Ticket ticket = new Ticket(1, share, user.draw, traffic.conversations());
    boolean candidate = ticket.forCandidate();
    replies++;
    onCandidate += candidate ? 1 : 0;
    boolean fails = random.nextDouble() < user.failures + (candidate ? traffic.moreFailures() : 0);
    // The load rises and falls for both releases alike.
    double noise = Math.exp(0.4 * random.nextGaussian() + 0.2 * Math.sin(replies / 500.0));
    double seconds = 2 * user.slowness * noise * (candidate ? traffic.latencyRatio() : 1);
    double now = replies / REPLIES_A_SECOND;
    pending.add(new Pending(now + seconds, () -> observe(ticket, fails, seconds)));
    while (pending.element().endsAt() <= now) {
      pending.remove().observe().run();
    }
  }

  private void observe(Ticket ticket, boolean fails, double seconds) {
    observations.reply(ticket);
    if (fails) {
      observations.observe(ticket, Signal.FAILURES, true);
      return;
    }
    bar.observe(ticket, Duration.ofNanos((long) (1e9 * seconds)), observations);
    observations.observe(ticket, Signal.UNFINISHED_REPLIES, random.nextDouble() < 0.3);
    observations.observe(ticket, Signal.FAULTY_REPLIES, random.nextDouble() < 0.03);
    if (random.nextDouble() < 0.1) {
      observations.feedback(ticket, random.nextBoolean() ? Feedback.THUMB_UP : Feedback.REGENERATE);
    }
  }
}
