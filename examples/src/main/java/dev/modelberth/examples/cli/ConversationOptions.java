package dev.modelberth.examples.cli;

import dev.modelberth.format.CharacterCard;
import dev.modelberth.format.Conversation;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command's conversation comes from: a file or a character card. */
final class ConversationOptions {
  @Option(
      names = "--conversation",
      paramLabel = "FILE",
      description = "JSON with memory, prompt, bot_name, user_name and chat_history.")
  private @Nullable Path conversationFile;

  @Option(names = "--card", paramLabel = "FILE", description = "A character card, as JSON or PNG.")
  private @Nullable Path cardFile;

  @Option(
      names = "--user-name",
      paramLabel = "NAME",
      description = "What a card calls the user. Default: User")
  private @Nullable String userName;

  /** Empty if neither was given. What a card has that is not used goes to {@code warnings}. */
  Optional<Conversation> read(Consumer<String> warnings) {
    if (cardFile == null) {
      if (userName != null) {
        throw new IllegalArgumentException(
            "--user-name needs --card. A conversation has its own user_name.");
      }
      return Optional.ofNullable(conversationFile).map(Conversation::read);
    }
    if (conversationFile != null) {
      throw new IllegalArgumentException("Give --conversation or --card, not both.");
    }
    CharacterCard card = CharacterCard.read(cardFile);
    card.unused()
        .forEach(
            part -> warnings.accept("Not used from the card: " + ReplyView.printable(part) + "."));
    return Optional.of(card.toConversation(Objects.requireNonNullElse(userName, "User")));
  }
}
