package dev.modelberth.kubernetes.internal.logs;

import dev.modelberth.kubernetes.internal.client.ApiClient;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One container's log, read over as many connections as it takes.
 *
 * <p>A stream that is cut at the node ends just like one that is complete, and a stream whose file
 * was rotated can stay open and silent. So a silent stream is reopened, and a log is whole only
 * once a reading made after the container ended has brought nothing new.
 */
public final class ContainerLog implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ContainerLog.class);
  private static final Duration FIRST_SILENCE = Duration.ofSeconds(2);
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(200);
  private static final int MOST_FRUITLESS_LAST_READS = 6;

  private final ApiClient api;
  private final String pod;
  private final String container;
  private final Runnable onNews;
  private final LogCursor cursor;
  private @Nullable LogStream stream;
  private Duration silenceAllowed = FIRST_SILENCE;
  private long reopenAt = System.nanoTime();
  private boolean ended;
  private boolean abandoned;
  private int fruitlessLastReads;
  private boolean done;

  public ContainerLog(
      ApiClient api, String pod, String container, Runnable onNews, Consumer<String> lines) {
    this.api = api;
    this.pod = pod;
    this.container = container;
    this.onNews = onNews;
    this.cursor = new LogCursor(lines);
  }

  /** Makes sure that a live stream is open, or, if the container has ended, a last reading. */
  public void follow(boolean containerEnded) {
    deliver();
    ended |= containerEnded;
    if (stream != null && stream.silence().compareTo(patienceWith(stream)) > 0) {
      fruitlessLastReads += stream.follows() ? 0 : MOST_FRUITLESS_LAST_READS / 2;
      closeStream();
      long doubled = Math.min(2 * silenceAllowed.toMillis(), LONGEST_SILENCE.toMillis());
      silenceAllowed = Duration.ofMillis(doubled);
    }
    if (stream == null && fruitlessLastReads >= MOST_FRUITLESS_LAST_READS && !done) {
      log.warn("The log of pod {} could not be read to its end", pod);
      close();
    }
    if (stream == null && !done && System.nanoTime() - reopenAt >= 0) {
      stream = new LogStream(api, pod, container, cursor.rewind(), !ended, onNews);
    }
  }

  /** Works towards {@link #isDone}, taking what a running container has logged so far. */
  public void wrapUp() {
    if (!ended) {
      deliver();
      closeStream();
      abandoned = true;
    }
    follow(/* containerEnded= */ true);
  }

  /** Passes on the lines that have arrived. */
  public void deliver() {
    if (stream == null) {
      return;
    }
    LogStream.State state = stream.drainTo(cursor::accept);
    if (state == LogStream.State.OPEN) {
      return;
    }
    boolean lastRead = !stream.follows();
    closeStream();
    if (lastRead && state == LogStream.State.ENDED && (abandoned || cursor.confirmsEnd())) {
      close();
    } else if (!cursor.advanced()) {
      fruitlessLastReads += lastRead ? 1 : 0;
      reopenAt = System.nanoTime() + RETRY_PAUSE.toNanos() * fruitlessLastReads;
    }
  }

  public boolean isDone() {
    return done;
  }

  @Override
  public void close() {
    closeStream();
    done = true;
  }

  /** An ended container's live stream may run out by itself: it can hold a rotated file's end. */
  private Duration patienceWith(LogStream open) {
    if (!open.follows()) {
      return LONGEST_SILENCE;
    }
    return ended ? FIRST_SILENCE : silenceAllowed;
  }

  private void closeStream() {
    if (stream != null) {
      stream.close();
      stream = null;
    }
  }
}
