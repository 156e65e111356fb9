package dev.modelberth.chat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Chats by name. Implementations must be thread-safe. */
public interface ChatCatalog {
  /** It is called for every reply, so it should be quick for a name that it has found before. */
  Optional<Chat> find(String name);

  /** The names that {@link #find} knows now. */
  List<String> names();

  /** A catalog of these chats alone. */
  static ChatCatalog of(Chat... chats) {
    Map<String, Chat> byName =
        Stream.of(chats).collect(Collectors.toUnmodifiableMap(Chat::name, Function.identity()));
    return new ChatCatalog() {
      @Override
      public Optional<Chat> find(String name) {
        return Optional.ofNullable(byName.get(name));
      }

      @Override
      public List<String> names() {
        return Stream.of(chats).map(Chat::name).toList();
      }
    };
  }
}
