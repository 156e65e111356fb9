package dev.modelberth.format;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The process of a {@link TokenizerTrial}. It can use only the JDK and DJL's binding. */
final class TokenizerTrialMain {
  static final String DEFINITION = "tokenizer.json";
  static final String STARTED = "started";

  private static final int DECODED_IDS = 2000;

  private TokenizerTrialMain() {}

  /** Takes the native library's file, and works in the current folder. */
  public static void main(String[] args) throws IOException {
    System.load(args[0]);
    String definition = Files.readString(Path.of(DEFINITION));
    Files.createFile(Path.of(STARTED));
    TokenizersLibrary library = TokenizersLibrary.LIB;
    long tokenizer;
    try {
      tokenizer = library.createTokenizerFromString(definition);
    } catch (RuntimeException harmless) {
      return; // The host gets the same exception, and reports it.
    }
    for (String text : texts(definition.contains("\"Precompiled\""))) {
      survive(
          () ->
              library.decode(
                  tokenizer, library.getTokenIds(library.encode(tokenizer, text, false)), false));
    }
    LongStream.range(0, DECODED_IDS)
        .forEach(id -> survive(() -> library.decode(tokenizer, new long[] {id}, false)));
  }

  /**
   * Nothing, each kind of character alone and in a run, and for a character map all that it maps.
   */
  private static List<String> texts(boolean everyCharacter) {
    List<String> texts =
        new ArrayList<>(List.of("", "It's 12 o'clock,  said\tshe. \n\n \"Él 你好。\" мир 😀"));
    for (String each :
        List.of(" ", "\n", "a", "A", "1", ".", "é", "\u0301", "你", "😀", "\0", "▁")) {
      texts.addAll(List.of(each, " " + each, each.repeat(64) + "!", each.repeat(64) + "b"));
    }
    for (int start = 0; start < (everyCharacter ? 0x10000 : 0x200); start += 0x100) {
      if (!Character.isSurrogate((char) start)) {
        texts.add(new String(IntStream.range(start, start + 0x100).toArray(), 0, 0x100));
      }
    }
    return texts;
  }

  private static void survive(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException harmless) {
      // Only a crash matters here.
    }
  }
}
