package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Finds a card's JSON in the text chunks of a PNG. */
final class CardImage {
  private static final String PNG = "\u0089PNG\r\n\u001a\n";
  private static final Pattern OTHER_FILE =
      Pattern.compile("PK\\x03\\x04|RIFF|\\xff\\xd8\\xff|GIF8");

  /** A chunk's length, type and checksum. */
  private static final int CHUNK_FRAME = 12;

  private CardImage() {}

  /** The card in a PNG, or the file itself if it is no image. */
  static byte[] jsonIn(byte[] file, String source) {
    String head = new String(file, 0, Math.min(file.length, PNG.length()), ISO_8859_1);
    if (OTHER_FILE.matcher(head).lookingAt()) {
      throw new IllegalArgumentException(
          source
              + " is a CHARX archive, or an image that is not a PNG. Export the card as PNG or JSON.");
    }
    if (!head.equals(PNG)) {
      return file;
    }
    Map<String, String> texts = textChunks(file, source);
    String card = texts.getOrDefault("ccv3", texts.get("chara"));
    if (card == null) {
      throw new IllegalArgumentException(
          source
              + " holds no card: it has no tEXt chunk named chara or ccv3. Editors and chat sites remove it, so use the original file.");
    }
    try {
      return Base64.getDecoder().decode(card.replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The card in " + source + " is not base64: " + e.getMessage(), e);
    }
  }

  private static Map<String, String> textChunks(byte[] png, String source) {
    Map<String, String> texts = new HashMap<>();
    for (int at = PNG.length(); at + CHUNK_FRAME <= png.length; ) {
      int length = ByteBuffer.wrap(png).getInt(at);
      String type = new String(png, at + 4, 4, ISO_8859_1);
      if (length < 0 || length > png.length - at - CHUNK_FRAME) {
        throw new IllegalArgumentException(source + " is a PNG that is cut short or damaged.");
      } else if (type.equals("IEND")) {
        break;
      } else if (type.equals("tEXt")) {
        String[] keywordAndText = new String(png, at + 8, length, ISO_8859_1).split("\0", 2);
        texts.putIfAbsent(
            keywordAndText[0].toLowerCase(Locale.ROOT), keywordAndText[keywordAndText.length - 1]);
      }
      at += length + CHUNK_FRAME;
    }
    return texts;
  }
}
