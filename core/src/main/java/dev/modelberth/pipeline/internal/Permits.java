package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageOptions;

/** A permit under a named limit is a resource, so it is freed by the rules that free any other. */
public final class Permits {
  /** Starts the kind of every permit. */
  public static final String PREFIX = "limit:";

  /** Starts the name of a limit that a stage makes up while it plans. */
  public static final String TURN = StageOptions.ONE_AT_A_TIME + "turn:";

  private Permits() {}

  /** The fact that says which turn a stage waits for. */
  static StageKey<String> turnOf(String stage) {
    return StageKey.unstored("modelberth.turn." + stage);
  }

  static String kind(String limit) {
    return PREFIX + limit;
  }

  public static boolean isPermit(Resource resource) {
    return resource.kind().startsWith(PREFIX);
  }

  static JournalEntry.Owned of(StageOptions.Limit limit, String runId, String stage) {
    String holder =
        switch (limit.lifetime()) {
          case STAGE -> runId + "/" + stage;
          case RUN -> runId;
          case DEPLOYMENT -> RunIds.submissionOf(runId);
        };
    return new JournalEntry.Owned(stage, Resource.of(kind(limit.name()), holder), limit.lifetime());
  }

  /** A run has met a limit that is full. */
  static final class Full extends Exception {
    private final String limit;

    Full(String limit) {
      super("waiting for a place under the limit " + limit, null, false, false);
      this.limit = limit;
    }

    String limit() {
      return limit;
    }
  }
}
