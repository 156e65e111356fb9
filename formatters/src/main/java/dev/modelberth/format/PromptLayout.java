package dev.modelberth.format;

import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.format.Template.Placeholder;
import java.util.List;

/** How a conversation is written out: by five templates, or by a model's own. */
interface PromptLayout {
  List<Segment> segments(PromptDraft draft);

  List<Prompt.Part> parts(PromptDraft draft);

  /** What one part adds to a prompt. It only guides the search for what fits. */
  List<Segment> part(PromptDraft draft, Kind kind, String message);

  /** Whether a value appears anywhere. */
  boolean shows(Placeholder placeholder);

  /** Whether a value appears in each turn of this role. */
  boolean shows(Role role, Placeholder placeholder);

  /** Whether the draft can be written only with a turn made up to come before its first. */
  default boolean needsOpening(PromptDraft draft) {
    return false;
  }

  /** The ids to put before those of the text. */
  int[] prefix(Tokenizer tokenizer);

  /** The ids to put after those of the text. */
  int[] suffix(Tokenizer tokenizer);

  static Kind kindOf(Role role) {
    return role == Role.BOT ? Kind.BOT : Kind.USER;
  }
}
