package dev.modelberth.internal.lifecycle;

import dev.modelberth.internal.Failures;

/**
 * One pass of maintenance as its steps see it.
 *
 * @param preview whether the steps only say what they would do
 */
public record MaintenancePass(boolean preview, Listener listener) {
  /** The kinds of action, by the names that the public report has for them. */
  public enum Kind {
    TOOK_OVER,
    RECLAIMED,
    REMOVED_ORPHAN,
    REFITTED,
    DEACTIVATED,
    TORE_DOWN,
    REMOVED_ARTIFACT,
    RESTARTED,
    GAVE_UP,
    FAILED
  }

  /** Hears of each action, in order. */
  public interface Listener {
    void onAction(Kind kind, String subject, String detail);
  }

  interface Step {
    void run() throws Exception;
  }

  void report(Kind kind, String subject, String detail) {
    listener.onAction(kind, subject, detail);
  }

  /** Reports a change of status, and does what it has made due. */
  void windUp(Releases releases, Kind change, String id, String reason) {
    report(change, id, reason);
    if (!preview) {
      attempt(
          id,
          () ->
              releases
                  .windUp(id)
                  .forEach(
                      leak ->
                          report(
                              Kind.FAILED,
                              id,
                              leak.resource() + " is still there: " + leak.error())));
    }
  }

  /** A step that fails is reported, and the pass goes on. */
  void attempt(String subject, Step step) {
    try {
      step.run();
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      report(Kind.FAILED, subject, Failures.describe(e));
    }
  }
}
