package dev.modelberth;

import java.util.List;
import java.util.Locale;

/** What one pass of {@link Modelberth#maintain} did or would do, in order. */
public record MaintenanceReport(List<Action> actions) {
  public MaintenanceReport {
    actions = List.copyOf(actions);
  }

  /** The actions of one kind. */
  public List<Action> actions(Kind kind) {
    return actions.stream().filter(action -> action.kind() == kind).toList();
  }

  /**
   * One thing done, or that could not be.
   *
   * @param subject the id of a run or submission, or a resource
   * @param detail the reason or the error, or an empty string
   */
  public record Action(Kind kind, String subject, String detail) {
    @Override
    public String toString() {
      return kind.name().toLowerCase(Locale.ROOT).replace('_', ' ')
          + " "
          + subject
          + (detail.isEmpty() ? "" : ": " + detail);
    }
  }

  /** The kinds of action. Later releases may add more. */
  public enum Kind {
    /** A run that nobody worked on is queued on this host. */
    TOOK_OVER,
    /** A resource that a run had left is removed or stopped. */
    RECLAIMED,
    /** A resource with this installation's label, and no record, is removed. */
    REMOVED_ORPHAN,
    /** The ratings are fitted to every vote so far. */
    REFITTED,
    /** A submission underperformed or spent its battle budget, and is out of service. */
    DEACTIVATED,
    /** A submission stayed inactive for its grace period, and its deployment is removed. */
    TORE_DOWN,
    /** An artifact that nothing has used for the set time is removed. */
    REMOVED_ARTIFACT,
    /** Something could not be done. The next pass tries again. */
    FAILED,
    /** A deployed model did not answer, and a run that starts it again is queued on this host. */
    RESTARTED,
    /** A deployed model could not be started again, and its submission has failed. */
    GAVE_UP
  }
}
