package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A chat so far: the bot's persona, an example dialogue, two names and the turns. Immutable.
 *
 * <pre>{@code
 * Conversation chat = Conversation.builder()
 *     .botName("Mira")
 *     .memory("Mira keeps a lighthouse.")
 *     .bot("Mind the stairs.")
 *     .user("How many are there?")
 *     .build();
 * }</pre>
 */
public final class Conversation {
  static final String DEFAULT_USER_NAME = "User";

  private final String memory;
  private final String prompt;
  private final String botName;
  private final String userName;
  private final List<Turn> turns;

  private Conversation(Builder builder) {
    memory = builder.memory;
    prompt = builder.prompt;
    botName = builder.botName;
    userName = builder.userName;
    turns = List.copyOf(builder.turns);
  }

  /** Starts an empty conversation between "Bot" and "User". */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Reads a file as {@link #parse} does. It may be UTF-8 or UTF-16, with or without a byte order
   * mark.
   */
  public static Conversation read(Path file) {
    return ConversationJson.parse(
        TextFiles.read(file, ConversationJson.MAX_BYTES), file.toString());
  }

  /**
   * Reads JSON or a Python literal with {@code memory}, {@code prompt}, {@code bot_name}, {@code
   * user_name} and {@code chat_history}, oldest first. A turn has a {@code message}, and a {@code
   * role} or a {@code sender}: the bot's name, in any case, means the bot, and anything else the
   * user.
   *
   * @throws IllegalArgumentException if the text is malformed, over 16 MiB or nested over 32 deep
   */
  public static Conversation parse(String text) {
    return ConversationJson.parse(text, "The conversation");
  }

  /** The bot's persona. */
  public String memory() {
    return memory;
  }

  /** The example dialogue or scene that comes before the turns. */
  public String prompt() {
    return prompt;
  }

  public String botName() {
    return botName;
  }

  public String userName() {
    return userName;
  }

  /** Oldest first. */
  public List<Turn> turns() {
    return turns;
  }

  /** This conversation with one more turn. */
  public Conversation with(Turn turn) {
    return toBuilder().turn(turn).build();
  }

  public Builder toBuilder() {
    return builder().memory(memory).prompt(prompt).botName(botName).userName(userName).turns(turns);
  }

  /** JSON that {@link #parse} reads back to an equal conversation. */
  public String toJson() {
    return ConversationJson.write(this);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (other == this) {
      return true;
    }
    return other instanceof Conversation that
        && memory.equals(that.memory)
        && prompt.equals(that.prompt)
        && botName.equals(that.botName)
        && userName.equals(that.userName)
        && turns.equals(that.turns);
  }

  @Override
  public int hashCode() {
    return Objects.hash(memory, prompt, botName, userName, turns);
  }

  /** Holds nothing that was said, so it is safe to log. */
  @Override
  public String toString() {
    return "Conversation[bot=" + botName + ", turns=" + turns.size() + "]";
  }

  /** Builds a {@link Conversation}. Not thread-safe. */
  public static final class Builder {
    private String memory = "";
    private String prompt = "";
    private String botName = "Bot";
    private String userName = DEFAULT_USER_NAME;
    private final List<Turn> turns = new ArrayList<>();

    private Builder() {}

    public Builder memory(String memory) {
      this.memory = requireNonNull(memory, "memory");
      return this;
    }

    public Builder prompt(String prompt) {
      this.prompt = requireNonNull(prompt, "prompt");
      return this;
    }

    public Builder botName(String botName) {
      this.botName = requireNonNull(botName, "botName");
      return this;
    }

    public Builder userName(String userName) {
      this.userName = requireNonNull(userName, "userName");
      return this;
    }

    /** Adds a turn of the bot's. */
    public Builder bot(String message) {
      return turn(Turn.bot(message));
    }

    /** Adds a turn of the user's. */
    public Builder user(String message) {
      return turn(Turn.user(message));
    }

    /** Adds a turn. */
    public Builder turn(Turn turn) {
      turns.add(requireNonNull(turn, "turn"));
      return this;
    }

    /** Adds turns, oldest first. */
    public Builder turns(Collection<Turn> turns) {
      this.turns.addAll(turns);
      return this;
    }

    public Conversation build() {
      return new Conversation(this);
    }
  }
}
