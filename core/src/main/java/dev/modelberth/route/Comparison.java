package dev.modelberth.route;

import java.util.List;
import java.util.stream.Stream;

/**
 * A route's candidate beside its stable release, over all hosts. The counts are of the present
 * share alone, and the odds cover every share that this candidate has had.
 *
 * @param candidateReplies how many were asked of it, failed ones included
 * @param figures one for each {@link Signal}
 */
public record Comparison(long candidateReplies, long stableReplies, List<Figure> figures) {
  /** Of a route that has no candidate. */
  public static final Comparison NONE =
      new Comparison(
          0, 0, Stream.of(Signal.values()).map(signal -> new Figure(signal, 0, 0, 1)).toList());

  public Comparison {
    figures = List.copyOf(figures);
  }

  public Figure figure(Signal signal) {
    return figures.stream().filter(figure -> figure.signal() == signal).findAny().orElseThrow();
  }

  /**
   * How often a signal was seen on each side.
   *
   * @param odds the evidence that the candidate is worse. If it is not, the chance that they ever
   *     reach {@code n} is at most 1 in {@code n}, however often they are looked at
   */
  public record Figure(Signal signal, long candidate, long stable, double odds) {}
}
