package dev.modelberth.inference.internal;

import dev.modelberth.inference.Dialect;

/** Replies that no server sent, for made-up samples. */
public final class Replies {
  private Replies() {}

  /** A whole reply with text, and no count of its tokens. */
  public static Reply withText() {
    Reply reply = Reply.timed(Dialect.OPENAI, 1, 0);
    ReplyParser.Piece piece = new ReplyParser.Piece();
    piece.hasText = true;
    try {
      reply.add(piece, 0, true);
    } catch (BadReplyException e) {
      throw new AssertionError(e);
    }
    return reply;
  }
}
