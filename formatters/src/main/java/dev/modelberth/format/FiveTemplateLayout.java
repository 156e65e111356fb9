package dev.modelberth.format;

import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.format.Template.Placeholder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/** Memory, example prompt, each turn and the response cue, with nothing between them. */
record FiveTemplateLayout(PromptFormatter formatter) implements PromptLayout {
  @Override
  public List<Segment> segments(PromptDraft draft) {
    Template.Values values = values(draft);
    List<Segment> segments = new ArrayList<>(5 * (draft.end() - draft.first() + 3));
    forEachPart(
        draft, (kind, message) -> formatter.template(kind).render(values, message, segments));
    return segments;
  }

  @Override
  public List<Prompt.Part> parts(PromptDraft draft) {
    List<Prompt.Part> parts = new ArrayList<>();
    forEachPart(
        draft, (kind, message) -> parts.add(new Prompt.Part(kind, part(draft, kind, message))));
    return List.copyOf(parts);
  }

  @Override
  public List<Segment> part(PromptDraft draft, Kind kind, String message) {
    List<Segment> segments = new ArrayList<>();
    formatter.template(kind).render(values(draft), message, segments);
    return segments;
  }

  @Override
  public boolean shows(Placeholder placeholder) {
    return Arrays.stream(Kind.values()).anyMatch(kind -> formatter.template(kind).has(placeholder));
  }

  @Override
  public boolean shows(Role role, Placeholder placeholder) {
    return formatter.template(PromptLayout.kindOf(role)).has(placeholder);
  }

  @Override
  public int[] prefix(Tokenizer tokenizer) {
    return tokenizer.prefixIds();
  }

  /** A tokenizer that was saved for training ends every text, and would end the turn at its cue. */
  @Override
  public int[] suffix(Tokenizer tokenizer) {
    int[] suffix = tokenizer.suffixIds();
    boolean endsTheCue =
        suffix.length > 0
            && !formatter.responseTemplate().isEmpty()
            && !tokenizer.endOfTurnTokens().isEmpty();
    return endsTheCue ? new int[0] : suffix;
  }

  private static void forEachPart(PromptDraft draft, BiConsumer<Kind, String> action) {
    action.accept(Kind.MEMORY, "");
    action.accept(Kind.PROMPT, "");
    for (int i = draft.first(); i < draft.end(); i++) {
      action.accept(PromptLayout.kindOf(draft.role(i)), draft.message(i));
    }
    action.accept(Kind.RESPONSE, "");
  }

  private static Template.Values values(PromptDraft draft) {
    Conversation chat = draft.conversation();
    return new Template.Values(chat.botName(), chat.userName(), draft.memory(), draft.prompt());
  }
}
