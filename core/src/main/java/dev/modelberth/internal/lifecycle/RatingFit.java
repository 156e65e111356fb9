package dev.modelberth.internal.lifecycle;

import static java.util.stream.Collectors.groupingBy;

import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Ratings;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.arena.Tally;
import dev.modelberth.registry.internal.Entrant;
import dev.modelberth.registry.internal.RatingStore;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A fit of every vote so far, which is stored only by {@link #save}. */
public final class RatingFit {
  private final Rules rules;
  private final RatingStore store;
  private final Map<String, Entrant> entrants = new HashMap<>();
  private final BradleyTerry method;
  private final long battles;
  private final Ratings ratings;
  private final Map<Integer, Double> bars = new HashMap<>();

  /**
   * How a host rates and retires.
   *
   * @param method absent for that of the last stored fit
   */
  public record Rules(
      @Nullable BradleyTerry method, RetirementPolicy retirement, int minRankedBattles) {}

  public RatingFit(RatingStore store, Rules rules) {
    this.store = store;
    this.rules = rules;
    method = Objects.requireNonNullElseGet(rules.method(), () -> store.fit().method());
    List<Entrant> veterans = store.veterans();
    veterans.forEach(entrant -> entrants.put(entrant.id(), entrant));
    Tally tally = store.tally(veterans);
    battles = tally.battles();
    ratings = usable(method, tally).fit(tally).rankedAgainst(this::isRanked);

    Map<Integer, List<Rating>> inService =
        ratings.all().stream().filter(this::isInService).collect(groupingBy(Rating::group));
    for (List<Rating> group : ratings.groups()) {
      int number = group.get(0).group();
      bars.put(number, rules.retirement().bar(inService.getOrDefault(number, group)));
    }
  }

  public void save(Instant now) {
    if (battles > 0) {
      List<List<Rating>> groups = ratings.groups();
      store.save(
          new RatingStore.Fit(
              now,
              battles,
              ratings.all().size(),
              groups.size(),
              ratings.approximateIntervals(),
              method,
              ratings.lengthEffect().orElse(0)),
          groups.stream()
              .flatMap(List::stream)
              .map(rating -> new RatingStore.Placed(entrant(rating).seq(), rating, bar(rating)))
              .toList());
    }
  }

  /** What the fit covers. Empty if there are no votes. */
  Optional<String> describe() {
    int groups = bars.size();
    return Optional.of(
            String.format(
                Locale.ROOT,
                "%,d battles among %,d models%s",
                battles,
                ratings.all().size(),
                groups > 1 ? ", in " + groups + " groups that never met" : ""))
        .filter(unused -> battles > 0);
  }

  /** The rated models in service. The anchor and the protected are spared, besides those given. */
  List<RetirementPolicy.Trial> trials(Set<String> spared) {
    List<RetirementPolicy.Trial> trials = new ArrayList<>();
    for (Rating rating : ratings.all()) {
      Entrant entrant = entrant(rating);
      if (isInService(rating)) {
        trials.add(
            new RetirementPolicy.Trial(
                rating,
                bar(rating),
                entrant.trialBattles(),
                entrant.evidence(),
                isRanked(rating),
                entrant.isProtected()
                    || spared.contains(entrant.id())
                    || method.anchor().filter(entrant.id()::equals).isPresent()));
      }
    }
    return trials;
  }

  /** Until the anchor has fought, ratings are centered as if there were none. */
  private static BradleyTerry usable(BradleyTerry method, Tally tally) {
    return method.anchor().map(tally::contains).orElse(true)
        ? method
        : BradleyTerry.builder().controlLength(method.controlsLength()).build();
  }

  private boolean isRanked(Rating rating) {
    return entrant(rating)
        .ineligibleReason(Optional.of(rating), rules.minRankedBattles())
        .isEmpty();
  }

  private boolean isInService(Rating rating) {
    return entrant(rating).status() == SubmissionStatus.DEPLOYED;
  }

  private double bar(Rating rating) {
    return Objects.requireNonNull(bars.get(rating.group()));
  }

  private Entrant entrant(Rating rating) {
    return Objects.requireNonNull(entrants.get(rating.name()));
  }
}
