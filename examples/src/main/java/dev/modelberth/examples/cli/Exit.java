package dev.modelberth.examples.cli;

/** The exit codes. */
final class Exit {
  /** Done, or passed. */
  static final int OK = 0;

  /** Failed, rejected or unreachable. */
  static final int FAILED = 1;

  static final int BAD_INPUT = 2;
  static final int INCONCLUSIVE = 3;

  private Exit() {}
}
