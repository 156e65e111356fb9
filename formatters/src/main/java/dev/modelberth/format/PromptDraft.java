package dev.modelberth.format;

import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.format.Template.Placeholder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One choice of what to keep of a conversation.
 *
 * @param first the index of the oldest turn that is kept
 * @param end the index after the newest
 * @param firstMessage what is kept of the oldest turn's message, or null for all of it
 */
record PromptDraft(
    PromptFormatter formatter,
    Conversation conversation,
    String memory,
    String prompt,
    int first,
    int end,
    @Nullable String firstMessage) {

  static PromptDraft whole(PromptFormatter formatter, Conversation chat) {
    return new PromptDraft(
        formatter, chat, chat.memory(), chat.prompt(), 0, chat.turns().size(), null);
  }

  PromptDraft withMemory(String kept) {
    return new PromptDraft(formatter, conversation, kept, prompt, first, end, firstMessage);
  }

  PromptDraft withPrompt(String kept) {
    return new PromptDraft(formatter, conversation, memory, kept, first, end, firstMessage);
  }

  PromptDraft withTurns(int from, int to) {
    return new PromptDraft(formatter, conversation, memory, prompt, from, to, null);
  }

  PromptDraft withFirstMessage(String kept) {
    return new PromptDraft(formatter, conversation, memory, prompt, first, end, kept);
  }

  List<Segment> segments() {
    Template.Values values = values();
    List<Segment> segments = new ArrayList<>(5 * (end - first + 3));
    forEachPart((template, message) -> template.render(values, message, segments));
    return segments;
  }

  /** One part alone, with this draft's values. */
  List<Segment> segments(Template template, String message) {
    List<Segment> segments = new ArrayList<>();
    template.render(values(), message, segments);
    return segments;
  }

  List<Prompt.Part> parts() {
    List<Prompt.Part> parts = new ArrayList<>();
    forEachPart(
        (template, message) ->
            parts.add(new Prompt.Part(template.kind(), segments(template, message))));
    return List.copyOf(parts);
  }

  /** A value that no template shows loses nothing by being cut. */
  Prompt.Cuts cuts() {
    return new Prompt.Cuts(
        formatter.shows(Placeholder.MEMORY) ? conversation.memory().length() - memory.length() : 0,
        formatter.shows(Placeholder.PROMPT) ? conversation.prompt().length() - prompt.length() : 0,
        first,
        firstMessage == null
            ? 0
            : conversation.turns().get(first).message().length() - firstMessage.length());
  }

  private void forEachPart(BiConsumer<Template, String> action) {
    action.accept(formatter.template(Kind.MEMORY), "");
    action.accept(formatter.template(Kind.PROMPT), "");
    for (int i = first; i < end; i++) {
      Turn turn = conversation.turns().get(i);
      String message = i == first && firstMessage != null ? firstMessage : turn.message();
      action.accept(formatter.template(turn.role()), message);
    }
    action.accept(formatter.template(Kind.RESPONSE), "");
  }

  private Template.Values values() {
    return new Template.Values(conversation.botName(), conversation.userName(), memory, prompt);
  }
}
