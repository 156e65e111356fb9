package dev.modelberth.pipeline.internal;

/** Work was ended from outside. */
final class Stopped extends Exception {
  private final Reason reason;

  Stopped(Reason reason) {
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
