package dev.modelberth.examples.cli;

import java.io.PrintStream;
import java.util.Locale;

/** Progress on standard error: one redrawn bar on a terminal, a line for each tenth elsewhere. */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 24;
  private static final String ERASE_LINE = "\r\033[K";

  private final PrintStream err;
  private final boolean interactive;
  private String shown = "";

  ProgressBar(Terminal terminal) {
    this.err = terminal.err();
    this.interactive = terminal.interactive();
  }

  synchronized void update(String label, long done, long total, String unit) {
    double share = total <= 0 ? 0 : Math.min(1, (double) done / total);
    String step = label + " " + unit + " " + (int) (share * (interactive ? 200 : 10));
    if (step.equals(shown)) {
      return;
    }
    shown = step;
    String amount = amount(done, total, unit);
    if (interactive) {
      int filled = (int) (share * WIDTH);
      String bar = "█".repeat(filled) + "░".repeat(WIDTH - filled);
      err.printf(Locale.ROOT, "%s%-8s %s %3.0f%%  %s", ERASE_LINE, label, bar, share * 100, amount);
      err.flush();
    } else {
      err.println(label + ": " + amount);
    }
  }

  /** Prints a line that stays, in place of the bar. */
  synchronized void println(String line) {
    close();
    err.println(line);
  }

  /** Erases the bar. */
  @Override
  public synchronized void close() {
    if (interactive && !shown.isEmpty()) {
      err.print(ERASE_LINE);
      err.flush();
      shown = "";
    }
  }

  private static String amount(long done, long total, String unit) {
    return unit.equals("bytes")
        ? String.format(Locale.ROOT, "%,.0f of %,.0f MB", done / 1e6, total / 1e6)
        : String.format(Locale.ROOT, "%,d of %,d %s", done, total, unit);
  }
}
