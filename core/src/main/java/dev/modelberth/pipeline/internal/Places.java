package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageOptions;

/** A place under a named limit is a resource, so it is freed by the rules that free any other. */
public final class Places {
  /** Starts the kind of every place. */
  public static final String PREFIX = "limit:";

  private Places() {}

  static String kind(String limit) {
    return PREFIX + limit;
  }

  public static boolean isPlace(Resource resource) {
    return resource.kind().startsWith(PREFIX);
  }

  static Entry.Owned of(StageOptions.Limit limit, String runId, String stage) {
    String holder =
        switch (limit.lifetime()) {
          case STAGE -> runId + "/" + stage;
          case RUN -> runId;
          case DEPLOYMENT -> RunIds.submissionOf(runId);
        };
    return new Entry.Owned(stage, Resource.of(kind(limit.name()), holder), limit.lifetime());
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
