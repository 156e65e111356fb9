package dev.modelberth.pipeline.internal;

/** Work was ended from outside. */
final class StoppedException extends Exception {
  private final Reason reason;

  StoppedException(Reason reason) {
    super(reason.name(), null, false, false);
    this.reason = reason;
  }

  Reason reason() {
    return reason;
  }

  enum Reason {
    TIMED_OUT,
    CANCELLED,
    /** The host is closing. */
    CLOSING,
    /**
     * The lease is lost or has run out, or the journal failed: the run is no longer safely ours.
     */
    UNSURE
  }
}
