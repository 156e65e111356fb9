package dev.modelberth.format;

import dev.modelberth.format.Template.Placeholder;
import org.jspecify.annotations.Nullable;

/**
 * One choice of what to keep of a conversation.
 *
 * @param first the index of the oldest turn that is kept
 * @param end the index after the newest
 * @param firstMessage what is kept of the oldest turn's message, or null for all of it
 */
record PromptDraft(
    PromptLayout layout,
    Conversation conversation,
    String memory,
    String prompt,
    int first,
    int end,
    @Nullable String firstMessage) {

  static PromptDraft whole(PromptLayout layout, Conversation chat) {
    return new PromptDraft(
        layout, chat, chat.memory(), chat.prompt(), 0, chat.turns().size(), null);
  }

  PromptDraft withMemory(String kept) {
    return new PromptDraft(layout, conversation, kept, prompt, first, end, firstMessage);
  }

  PromptDraft withPrompt(String kept) {
    return new PromptDraft(layout, conversation, memory, kept, first, end, firstMessage);
  }

  PromptDraft withTurns(int from, int to) {
    return new PromptDraft(layout, conversation, memory, prompt, from, to, null);
  }

  PromptDraft withFirstMessage(String kept) {
    return new PromptDraft(layout, conversation, memory, prompt, first, end, kept);
  }

  Role role(int turn) {
    return conversation.turns().get(turn).role();
  }

  /** What is kept of a turn's message. */
  String message(int turn) {
    return turn == first && firstMessage != null
        ? firstMessage
        : conversation.turns().get(turn).message();
  }

  /** A value that no template shows loses nothing by being cut. */
  Prompt.Cuts cuts() {
    return new Prompt.Cuts(
        layout.shows(Placeholder.MEMORY) ? conversation.memory().length() - memory.length() : 0,
        layout.shows(Placeholder.PROMPT) ? conversation.prompt().length() - prompt.length() : 0,
        first,
        firstMessage == null
            ? 0
            : conversation.turns().get(first).message().length() - firstMessage.length());
  }
}
