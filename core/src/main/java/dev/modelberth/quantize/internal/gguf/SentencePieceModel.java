package dev.modelberth.quantize.internal.gguf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.source.internal.files.JsonFiles;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * The little that is needed of a tokenizer.model, which is SentencePiece's ModelProto message.
 *
 * @param bpe false for a unigram model
 * @param addsSpace whether a space is put before a text
 */
record SentencePieceModel(List<Piece> pieces, boolean bpe, boolean addsSpace) {
  static final String NAME = "tokenizer.model";

  private static final int VARINT = 0;
  private static final int FIXED64 = 1;
  private static final int BYTES = 2;
  private static final int FIXED32 = 5;

  // A tag is a field's number and its wire type.
  private static final int PIECE = 1 << 3 | BYTES;
  private static final int TRAINER_SPEC = 2 << 3 | BYTES;
  private static final int NORMALIZER_SPEC = 3 << 3 | BYTES;
  private static final int PIECE_TEXT = 1 << 3 | BYTES;
  private static final int PIECE_SCORE = 2 << 3 | FIXED32;
  private static final int PIECE_TYPE = 3 << 3 | VARINT;
  private static final int MODEL_TYPE = 3 << 3 | VARINT;
  private static final int ADD_DUMMY_PREFIX = 3 << 3 | VARINT;
  private static final int MODEL_TYPE_BPE = 2;

  record Piece(String text, float score, int type) {}

  static SentencePieceModel read(TokenizerFiles files) {
    ByteBuffer message = ByteBuffer.wrap(JsonFiles.read(files.snapshot(), NAME));
    List<Piece> pieces = new ArrayList<>();
    boolean bpe = false;
    boolean addsSpace = true;
    try {
      while (message.hasRemaining()) {
        int tag = varint(message);
        switch (tag) {
          case PIECE -> pieces.add(piece(bytes(message)));
          case TRAINER_SPEC -> bpe = number(bytes(message), MODEL_TYPE, 1) == MODEL_TYPE_BPE;
          case NORMALIZER_SPEC -> addsSpace = number(bytes(message), ADD_DUMMY_PREFIX, 1) != 0;
          default -> skip(message, tag);
        }
      }
    } catch (BufferUnderflowException e) {
      pieces.clear();
    }
    if (pieces.isEmpty()) {
      throw files.invalid(NAME, "is cut, corrupt or not a SentencePiece model");
    }
    return new SentencePieceModel(pieces, bpe, addsSpace);
  }

  private static Piece piece(ByteBuffer message) {
    String text = "";
    float score = 0;
    int type = Vocabulary.NORMAL;
    while (message.hasRemaining()) {
      int tag = varint(message);
      switch (tag) {
        case PIECE_TEXT -> text = UTF_8.decode(bytes(message)).toString();
        case PIECE_SCORE -> score = message.getFloat();
        case PIECE_TYPE -> type = varint(message);
        default -> skip(message, tag);
      }
    }
    return new Piece(text, score, type);
  }

  private static int number(ByteBuffer message, int wanted, int absent) {
    while (message.hasRemaining()) {
      int tag = varint(message);
      if (tag == wanted) {
        return varint(message);
      }
      skip(message, tag);
    }
    return absent;
  }

  private static void skip(ByteBuffer message, int tag) {
    switch (tag & 7) {
      case VARINT -> varint(message);
      case FIXED64 -> message.getLong();
      case BYTES -> bytes(message);
      case FIXED32 -> message.getInt();
      default -> throw new BufferUnderflowException();
    }
  }

  private static ByteBuffer bytes(ByteBuffer message) {
    int length = varint(message);
    if (length < 0 || length > message.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer field = message.slice(message.position(), length);
    message.position(message.position() + length);
    return field.order(ByteOrder.LITTLE_ENDIAN);
  }

  private static int varint(ByteBuffer message) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = message.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return (int) value;
      }
    }
  }
}
