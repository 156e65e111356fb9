package dev.modelberth.format;

import dev.modelberth.format.internal.jinja.JinjaTemplate.Message;
import dev.modelberth.format.internal.jinja.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ways to reshape messages that a chat template refuses, mildest first. None loses text. */
enum MessageAdaptation {
  /** The bot's turns that hold no text are left out. */
  DROP_EMPTY_REPLIES,
  /** Turns of one role in a row become one, with a blank line between them. */
  MERGE_REPEATS,
  /** An empty user turn comes before an opening bot turn. */
  OPEN_WITH_USER,
  /** An empty user turn follows a last turn that is not the user's. */
  CLOSE_WITH_USER,
  /** The system message opens the first user turn, or is a user turn before the bot's. */
  SYSTEM_AS_USER,
  /** Each content is a list of one text part, which is all that some multimodal templates read. */
  CONTENT_IN_PARTS;

  static final String SYSTEM = "system";
  static final String USER = "user";
  static final String ASSISTANT = "assistant";

  private static final Message EMPTY_TURN = new Message(USER, Text.of(""));

  /** Every set of adaptations, in the order to try them. The first is empty. */
  static final List<Set<MessageAdaptation>> LADDER =
      IntStream.range(0, 1 << values().length).mapToObj(MessageAdaptation::withBits).toList();

  private static Set<MessageAdaptation> withBits(int bits) {
    List<MessageAdaptation> all = List.of(values());
    return all.stream()
        .filter(each -> (bits >> all.indexOf(each) & 1) == 1)
        .collect(Collectors.toUnmodifiableSet());
  }

  /** The adapted messages, or nothing if one of the adaptations finds nothing to change. */
  static Optional<List<Message>> apply(Set<MessageAdaptation> adaptations, List<Message> given) {
    List<Message> messages = new ArrayList<>(given);
    for (MessageAdaptation adaptation : values()) {
      if (adaptations.contains(adaptation) && !adaptation.change(messages)) {
        return Optional.empty();
      }
    }
    return Optional.of(messages);
  }

  private boolean change(List<Message> messages) {
    int first = hasRole(messages, 0, SYSTEM) ? 1 : 0;
    return switch (this) {
      case DROP_EMPTY_REPLIES ->
          messages.removeIf(
              each -> each.role().equals(ASSISTANT) && each.content().toString().isBlank());
      case CONTENT_IN_PARTS -> {
        messages.replaceAll(each -> new Message(each.role(), each.content(), true));
        yield true;
      }
      case MERGE_REPEATS -> mergeRepeats(messages);
      case OPEN_WITH_USER ->
          hasRole(messages, first, ASSISTANT) && messages.addAll(first, List.of(EMPTY_TURN));
      case CLOSE_WITH_USER ->
          !hasRole(messages, messages.size() - 1, USER) && messages.add(EMPTY_TURN);
      case SYSTEM_AS_USER -> {
        if (first == 1) {
          Text system = messages.remove(0).content();
          Text turn = hasRole(messages, 0, USER) ? messages.remove(0).content() : Text.of("");
          messages.add(0, new Message(USER, paragraphs(system, turn)));
        }
        yield first == 1;
      }
    };
  }

  private static boolean mergeRepeats(List<Message> messages) {
    List<Message> given = List.copyOf(messages);
    messages.clear();
    for (Message message : given) {
      int last = messages.size() - 1;
      if (hasRole(messages, last, message.role())) {
        messages.set(
            last,
            new Message(
                message.role(), paragraphs(messages.get(last).content(), message.content())));
      } else {
        messages.add(message);
      }
    }
    return messages.size() < given.size();
  }

  private static boolean hasRole(List<Message> messages, int index, String role) {
    return index >= 0 && index < messages.size() && messages.get(index).role().equals(role);
  }

  static Text paragraphs(Text first, Text second) {
    boolean both = first.length() > 0 && second.length() > 0;
    return first.plus(Text.of(both ? "\n\n" : "")).plus(second);
  }
}
