package dev.modelberth.stress;

import dev.modelberth.inference.internal.Json;
import dev.modelberth.stress.internal.Units;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A figure that a check must reach. Immutable.
 *
 * <p>For a target on a time, a request that failed or was not sent counts as infinitely slow. So
 * p90 survives up to a tenth of the requests failing, and a mean survives none.
 */
public final class Target {
  enum Kind {
    TIME,
    THROUGHPUT,
    TOKENS,
    GOODPUT,
    FAILURES
  }

  private static final String NUMBER = "(\\d{1,12}(?:\\.\\d{1,20})?|\\.\\d{1,20})";
  private static final Pattern TIME =
      Pattern.compile(
          "(?:(latency|ttft|tpot)[._:-])?(?:mean|p" + NUMBER + ")(?:=|<=?)" + NUMBER + "(ms|s|m)");
  private static final Pattern RATE =
      Pattern.compile("(throughput|tokens|goodput)(?:=|>=?)" + NUMBER + "(?:/s)?");
  private static final Pattern SHARE = Pattern.compile("failures(?:=|<=?)" + NUMBER + "(%?)");

  final Kind kind;
  final Metric metric;

  /** Null for a mean, and for what is no time. */
  final @Nullable Percentile percentile;

  /** In seconds, a number each second, or a share. */
  final double limit;

  private Target(Kind kind, Metric metric, @Nullable Percentile percentile, double limit) {
    this.kind = kind;
    this.metric = Objects.requireNonNull(metric);
    this.percentile = percentile;
    this.limit = limit;
    boolean valid =
        kind == Kind.FAILURES ? limit >= 0 && limit < 1 : limit > 0 && Double.isFinite(limit);
    if (!valid) {
      throw new IllegalArgumentException(
          "A target must be "
              + (kind == Kind.FAILURES ? "a share below 1, such as 0.01 or 1%." : "above zero."));
    }
  }

  public static Target percentile(Metric metric, Percentile percentile, Duration atMost) {
    return new Target(Kind.TIME, metric, Objects.requireNonNull(percentile), Units.seconds(atMost));
  }

  public static Target mean(Metric metric, Duration atMost) {
    return new Target(Kind.TIME, metric, null, Units.seconds(atMost));
  }

  /** At least this many successes a second. */
  public static Target throughput(double atLeast) {
    return of(Kind.THROUGHPUT, atLeast);
  }

  /** At least this many output tokens a second. */
  public static Target tokenThroughput(double atLeast) {
    return of(Kind.TOKENS, atLeast);
  }

  /** At least this many good requests a second. See {@link StressCheck.Builder#goodWithin}. */
  public static Target goodput(double atLeast) {
    return of(Kind.GOODPUT, atLeast);
  }

  /** At most this share of the requests fails: 0.01 is one in a hundred. */
  public static Target failures(double atMost) {
    return of(Kind.FAILURES, atMost);
  }

  /**
   * Reads {@code p90=3s}, {@code mean=2s}, {@code ttft.p99=250ms}, {@code tpot.mean=20ms}, {@code
   * throughput=10}, {@code tokens=500}, {@code goodput=8} or {@code failures=1%}.
   */
  public static Target parse(String text) {
    String plain = text.replaceAll("\\s", "").toLowerCase(Locale.ROOT);
    Matcher match = TIME.matcher(plain);
    if (match.matches()) {
      BigDecimal amount = new BigDecimal(match.group(3));
      BigDecimal seconds =
          switch (match.group(4)) {
            case "ms" -> amount.movePointLeft(3);
            case "m" -> amount.multiply(BigDecimal.valueOf(60));
            default -> amount;
          };
      return new Target(
          Kind.TIME,
          match.group(1) == null ? Metric.LATENCY : Json.constant(Metric.class, match.group(1)),
          match.group(2) == null ? null : new Percentile(Double.parseDouble(match.group(2))),
          seconds.doubleValue());
    }
    if (match.usePattern(RATE).matches()) {
      return of(Json.constant(Kind.class, match.group(1)), Double.parseDouble(match.group(2)));
    }
    if (match.usePattern(SHARE).matches()) {
      int places = match.group(2).isEmpty() ? 0 : 2;
      return failures(new BigDecimal(match.group(1)).movePointLeft(places).doubleValue());
    }
    throw new IllegalArgumentException(
        "'"
            + text
            + "' is not a target. Write one like p90=3s, mean=2s, ttft.p99=250ms,"
            + " tpot.p50=20ms, throughput=10, tokens=500, goodput=8 or failures=1%.");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Target that
        && subject().equals(that.subject())
        && Double.compare(limit, that.limit) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(subject(), limit);
  }

  /** In the form that {@link #parse} reads. */
  @Override
  public String toString() {
    String amount = BigDecimal.valueOf(limit).stripTrailingZeros().toPlainString();
    if (kind != Kind.TIME) {
      return Json.name(kind) + "=" + amount;
    }
    return (metric == Metric.LATENCY ? "" : Json.name(metric) + ".")
        + statistic()
        + "="
        + amount
        + "s";
  }

  boolean isOn(Metric time) {
    return kind == Kind.TIME && metric == time;
  }

  /** What is judged, in words that can start a sentence. */
  String subject() {
    return switch (kind) {
      case TIME -> (percentile == null ? "Mean" : percentile) + " " + metric.words;
      case THROUGHPUT -> "Throughput";
      case TOKENS -> "Token throughput";
      case GOODPUT -> "Goodput";
      case FAILURES -> "The share of failures";
    };
  }

  String statistic() {
    return percentile == null ? "mean" : percentile.toString();
  }

  private static Target of(Kind kind, double limit) {
    return new Target(kind, Metric.LATENCY, null, limit);
  }
}
