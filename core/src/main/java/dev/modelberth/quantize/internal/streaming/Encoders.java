package dev.modelberth.quantize.internal.streaming;

import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.Consumer;

/**
 * One {@link Encoder} for each thread that may compute. Further threads only wait for the network.
 */
final class Encoders {
  private final BlockingDeque<Encoder> idle = new LinkedBlockingDeque<>();

  Encoders(int count) {
    while (idle.size() < count) {
      idle.add(new Encoder());
    }
  }

  /** Waits for an encoder, and lends it. */
  void lend(Consumer<Encoder> work) {
    Encoder encoder;
    try {
      encoder = idle.takeFirst();
    } catch (InterruptedException e) {
      throw Transfer.cancelled();
    }
    try {
      work.accept(encoder);
    } finally {
      idle.addFirst(encoder);
    }
  }
}
