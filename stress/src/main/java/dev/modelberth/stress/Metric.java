package dev.modelberth.stress;

/** A time that is measured for each request. */
public enum Metric {
  /** From sending, or at a fixed rate from when the request was due, to the end of the reply. */
  LATENCY("latency"),

  /** Time to first token: to the first text or reasoning of a stream, not to its first event. */
  TTFT("time to first token"),

  /**
   * Time per output token: from the first text of a stream to its last, divided by the tokens after
   * the first. It needs the server's count of tokens, since one event may hold several.
   */
  TPOT("time per output token");

  final String words;

  Metric(String words) {
    this.words = words;
  }
}
