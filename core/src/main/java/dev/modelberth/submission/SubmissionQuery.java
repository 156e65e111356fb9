package dev.modelberth.submission;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Selects a page of submissions, newest first. Immutable. Every condition must hold. */
public final class SubmissionQuery {
  private static final SubmissionQuery ALL =
      new SubmissionQuery(Set.of(), null, Map.of(), null, 100);

  private final Set<SubmissionStatus> statuses;
  private final @Nullable String developer;
  private final Map<String, String> labels;
  private final @Nullable String after;
  private final int limit;

  private SubmissionQuery(
      Set<SubmissionStatus> statuses,
      @Nullable String developer,
      Map<String, String> labels,
      @Nullable String after,
      int limit) {
    this.statuses = statuses;
    this.developer = developer;
    this.labels = labels;
    this.after = after;
    this.limit = limit;
  }

  /** The newest 100. */
  public static SubmissionQuery all() {
    return ALL;
  }

  /** Those with any of these statuses. With none given, any status will do. */
  public SubmissionQuery withStatus(SubmissionStatus... statuses) {
    return new SubmissionQuery(Set.copyOf(List.of(statuses)), developer, labels, after, limit);
  }

  public SubmissionQuery withDeveloper(String developer) {
    return new SubmissionQuery(statuses, developer, labels, after, limit);
  }

  /** Adds a label that they must carry. */
  public SubmissionQuery withLabel(String name, String value) {
    Map<String, String> more = new HashMap<>(labels);
    more.put(name, value);
    return new SubmissionQuery(statuses, developer, Map.copyOf(more), after, limit);
  }

  /** The next page: those older than the last submission of this one. */
  public SubmissionQuery withAfter(String submissionId) {
    return new SubmissionQuery(statuses, developer, labels, submissionId, limit);
  }

  /** The size of the page. */
  public SubmissionQuery withLimit(int limit) {
    if (limit < 1) {
      throw new IllegalArgumentException("A page holds at least 1 submission, not " + limit + ".");
    }
    return new SubmissionQuery(statuses, developer, labels, after, limit);
  }

  public Set<SubmissionStatus> statuses() {
    return statuses;
  }

  public Optional<String> developer() {
    return Optional.ofNullable(developer);
  }

  public Map<String, String> labels() {
    return labels;
  }

  public Optional<String> after() {
    return Optional.ofNullable(after);
  }

  public int limit() {
    return limit;
  }
}
