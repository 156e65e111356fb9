package dev.modelberth.submission;

/** A host's rules for what may be submitted. It is asked once, before anything is stored. */
@FunctionalInterface
public interface SubmissionPolicy {
  Decision review(Submission submission);

  /** Accepts everything. */
  static SubmissionPolicy acceptAll() {
    return submission -> Decision.accept();
  }

  /** What a policy decides. */
  record Decision(Kind kind, String reason) {
    public static Decision accept() {
      return new Decision(Kind.ACCEPT, "");
    }

    /** It is deployed and rated, and shown as not eligible for the ranking. */
    public static Decision ineligible(String reason) {
      return new Decision(Kind.INELIGIBLE, reason);
    }

    /** Nothing is stored, and the caller gets a {@link SubmissionRefusedException}. */
    public static Decision refuse(String reason) {
      return new Decision(Kind.REFUSE, reason);
    }

    public Decision {
      if (kind != Kind.ACCEPT && reason.isBlank()) {
        throw new IllegalArgumentException("A policy that does not accept must give a reason.");
      }
    }

    /** The three decisions. */
    public enum Kind {
      ACCEPT,
      INELIGIBLE,
      REFUSE
    }
  }
}
