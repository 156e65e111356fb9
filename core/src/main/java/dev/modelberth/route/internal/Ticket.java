package dev.modelberth.route.internal;

import dev.modelberth.internal.Digests;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The side that one reply was drawn for. It travels in the reply's id, so that any host can take
 * feedback with nothing stored for each reply.
 *
 * @param trial numbers the comparison of one candidate with one stable release; 0 for none
 * @param draw uniformly random, and the same for all of a conversation that has a key
 */
public record Ticket(long trial, double share, long draw, boolean keyed) {
  private static final int BYTES = 33;
  private static final Pattern ID = Pattern.compile("(?:chatcmpl-)?([\\w-]{44})");

  public static Ticket unkeyed(long trial, double share) {
    return new Ticket(trial, share, ThreadLocalRandom.current().nextLong(), false);
  }

  /**
   * The trial is hashed in, so that it is not always the same users who meet a new release first.
   */
  public static Ticket keyed(long trial, double share, String key) {
    return new Ticket(
        trial,
        share,
        HexFormat.fromHexDigitsToLong(Digests.sha256(trial + " " + key), 0, 16),
        true);
  }

  /** A draw that goes to the candidate at one share does so at any greater one. */
  public boolean forCandidate() {
    return (draw >>> 11) * 0x1p-53 < share / 100;
  }

  /** A new id each time, which {@link #parse} reads back. */
  public String newReplyId() {
    ByteBuffer bytes =
        ByteBuffer.allocate(BYTES)
            .putLong(ThreadLocalRandom.current().nextLong())
            .putLong(trial)
            .putDouble(share)
            .putLong(draw)
            .put((byte) (keyed ? 1 : 0));
    return Base64.getUrlEncoder().encodeToString(bytes.array());
  }

  /**
   * For a reply that the stable release gave in the candidate's place, which speaks for neither.
   */
  public Ticket voided() {
    return new Ticket(0, 0, draw, keyed);
  }

  public static Ticket parse(String replyId) {
    Matcher id = ID.matcher(replyId);
    if (id.matches()) {
      ByteBuffer bytes =
          ByteBuffer.wrap(Base64.getUrlDecoder().decode(id.group(1))).position(Long.BYTES);
      Ticket ticket =
          new Ticket(bytes.getLong(), bytes.getDouble(), bytes.getLong(), bytes.get() == 1);
      if (ticket.trial >= 0 && ticket.share >= 0 && ticket.share <= 100) {
        return ticket;
      }
    }
    throw new IllegalArgumentException("'" + replyId + "' is not the id of a route's reply.");
  }
}
