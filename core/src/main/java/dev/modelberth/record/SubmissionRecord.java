package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.base.TextFiles;
import dev.modelberth.stress.Latencies;
import dev.modelberth.stress.ProfileResult;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * Everything about one submission, as typed {@link RecordField fields} and a {@link RecordLog}. A
 * field is filled or absent. Fields that this library doesn't know are kept and written back.
 * Immutable.
 */
public final class SubmissionRecord {
  private static final int MAX_BYTES = 64 << 20;
  private static final Duration TARGET = Duration.ofMillis(3700);

  private final Map<String, JsonNode> fields = new LinkedHashMap<>();
  private final RecordLog log;

  SubmissionRecord(Map<String, JsonNode> fields, List<String> log) {
    for (RecordField<?> field : RecordField.all()) {
      JsonNode value = fields.get(field.name());
      if (value != null) {
        this.fields.put(field.name(), value);
      }
    }
    this.fields.putAll(fields);
    this.log = new RecordLog(log);
  }

  /**
   * Reads a file of up to 64 MiB, in either form. Its encoding, line ends, blank lines, title and
   * the letter case of its names make no difference.
   *
   * @throws IllegalArgumentException if it can't be read, or is no record
   */
  public static SubmissionRecord read(Path file) {
    try {
      return parse(TextFiles.read(file, MAX_BYTES));
    } catch (RecordFormatException e) {
      throw new RecordFormatException(file + ": " + e.getMessage(), e);
    }
  }

  /**
   * Reads what {@link #toText} or {@link #toJson} writes.
   *
   * @throws RecordFormatException if a value is not of its field's type
   */
  public static SubmissionRecord parse(String text) {
    String content = TextFiles.withoutMark(text);
    return content.stripLeading().startsWith("{")
        ? RecordJson.read(content)
        : RecordText.read(content);
  }

  public static Builder builder() {
    return new Builder();
  }

  public Builder toBuilder() {
    Builder builder = builder().log(log.lines());
    builder.fields.putAll(fields);
    return builder;
  }

  /**
   * A field's value.
   *
   * @throws IllegalArgumentException for a formatter or generation parameters that aren't valid
   */
  public <T> Optional<T> get(RecordField<T> field) {
    return Optional.ofNullable(fields.get(field.name())).map(field.kind().decode());
  }

  /** Every filled field, known or not, in order and as {@link #toText} writes it. */
  public Map<String, String> fieldTexts() {
    Map<String, String> texts = new LinkedHashMap<>();
    fields.forEach((name, value) -> texts.put(name, RecordText.write(name, value)));
    return Collections.unmodifiableMap(texts);
  }

  public RecordLog log() {
    return log;
  }

  /** The latency of every successful request in the log. */
  public Latencies latency() {
    return Latencies.ofSeconds(log.requestSeconds().stream().mapToDouble(x -> x).toArray());
  }

  /** The steps in {@code latencies}, with a target of 3.7 seconds. */
  public ProfileResult profile() {
    return ProfileResult.of(
        get(RecordField.LATENCIES).orElse(List.of()).stream().map(ProfileRow::toStep).toList(),
        TARGET);
  }

  /** The share of battles won, from the counts and with a tie as half a win. */
  public OptionalDouble winRatio() {
    long battles = get(RecordField.NUM_BATTLES).orElse(0L);
    Optional<Long> wins = get(RecordField.NUM_WINS);
    return battles == 0 || wins.isEmpty()
        ? OptionalDouble.empty()
        : OptionalDouble.of((wins.get() + get(RecordField.NUM_TIES).orElse(0L) / 2.0) / battles);
  }

  /**
   * The family-friendly score. Chaiverse writes 0.0 for both it and its error where scoring never
   * finished, and that is read as no score.
   */
  public OptionalDouble safetyScore() {
    double score = get(RecordField.FAMILY_FRIENDLY_SCORE).orElse(Double.NaN);
    boolean unscored =
        score == 0
            && get(RecordField.FAMILY_FRIENDLY_STANDARD_ERROR).orElse(0.0) == 0
            && get(RecordField.FAMILY_FRIENDLY_SAMPLES).isEmpty();
    return Double.isNaN(score) || unscored ? OptionalDouble.empty() : OptionalDouble.of(score);
  }

  /** A {@code name: value} line for each field, with Python literals, and then the log. */
  public String toText() {
    return RecordText.write(fieldTexts(), log);
  }

  /**
   * One object: the fields under their own names, {@code derived} with the figures recomputed from
   * the raw numbers, and {@code stages}, {@code status_history} and {@code log}.
   */
  public String toJson() {
    return RecordJson.write(fields, this);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SubmissionRecord that && toText().equals(that.toText());
  }

  @Override
  public int hashCode() {
    return toText().hashCode();
  }

  @Override
  public String toString() {
    return toText();
  }

  /** Collects fields and log lines. */
  public static final class Builder {
    private final Map<String, JsonNode> fields = new LinkedHashMap<>();
    private final List<String> log = new ArrayList<>();

    private Builder() {}

    public <T> Builder set(RecordField<T> field, T value) {
      fields.put(field.name(), field.kind().encode().apply(value));
      return this;
    }

    public Builder remove(RecordField<?> field) {
      fields.remove(field.name());
      return this;
    }

    /** Adds to the log. An entry's later lines are marked, so none can pass for an entry. */
    public Builder log(List<String> entries) {
      for (String entry : entries) {
        String mark = "";
        for (String line : entry.lines().filter(line -> !line.isBlank()).toList()) {
          log.add(mark + line.strip());
          mark = "| ";
        }
      }
      return this;
    }

    public SubmissionRecord build() {
      return new SubmissionRecord(fields, log);
    }
  }
}
