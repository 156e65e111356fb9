package dev.modelberth.examples;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import java.nio.file.Path;

/**
 * Fits a long chat into a small budget. It needs only {@code modelberth-formatters}.
 *
 * <p>Argument: a model's folder, for its tokenizer.
 */
public final class FormatChat {
  private FormatChat() {}

  public static void main(String[] args) {
    if (args.length != 1) {
      System.err.println("Usage: FormatChat MODEL_FOLDER");
      System.exit(2);
    }
    Conversation.Builder chat =
        Conversation.builder().botName("Mira").userName("Sam").memory("Mira keeps a lighthouse.");
    for (int step = 1; step <= 112; step++) {
      chat.bot("That was step " + step + ".").user("Are we there yet?");
    }

    try (Tokenizer tokenizer = Tokenizer.load(Path.of(args[0]))) {
      Prompt prompt = PromptFormatter.chatMl().format(chat.build(), tokenizer, 64);
      System.out.println(prompt.text());
      System.out.printf(
          "%n%d tokens, %d turns dropped%n", prompt.tokenCount(), prompt.cuts().droppedTurns());
    }
  }
}
