package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.format.Template.Placeholder;
import dev.modelberth.format.internal.jinja.JinjaTemplate.Message;
import dev.modelberth.format.internal.jinja.TemplateException;
import dev.modelberth.format.internal.jinja.Text;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A conversation as a model's own chat template writes it. The template alone frames the prompt.
 */
final class ChatTemplateLayout implements PromptLayout {
  // The origins of a rendering's text. A turn's is FIRST_TURN and its place in the draft.
  private static final int MEMORY = 0;
  private static final int PROMPT = 1;
  private static final int FIRST_TURN = 2;

  private final ChatTemplate template;
  private final JsonNode variables;

  private record Rendering(Text text, Set<MessageAdaptation> adaptations) {}

  ChatTemplateLayout(ChatTemplate template, ObjectNode given) {
    this.template = template;
    this.variables = template.variables().put("enable_thinking", false).setAll(given);
  }

  @Override
  public List<Segment> segments(PromptDraft draft) {
    List<Segment> segments = new ArrayList<>();
    render(draft)
        .text()
        .forEachStretch((text, origin) -> segments.add(new Segment(text, origin == Text.TEMPLATE)));
    return segments;
  }

  /** Each value is a part with the template's text before it. What follows the last is the cue. */
  @Override
  public List<Prompt.Part> parts(PromptDraft draft) {
    List<Prompt.Part> parts = new ArrayList<>();
    List<Segment> pending = new ArrayList<>();
    List<Integer> origins = new ArrayList<>();
    render(draft)
        .text()
        .forEachStretch(
            (text, origin) -> {
              pending.add(new Segment(text, origin == Text.TEMPLATE));
              if (origin != Text.TEMPLATE) {
                if (origins.isEmpty() || origins.get(origins.size() - 1) != origin) {
                  origins.add(origin);
                } else {
                  pending.addAll(0, parts.remove(parts.size() - 1).segments());
                }
                parts.add(new Prompt.Part(kindOf(origin, draft), pending));
                pending.clear();
              }
            });
    parts.add(new Prompt.Part(Kind.RESPONSE, pending));
    return List.copyOf(parts);
  }

  private static Kind kindOf(int origin, PromptDraft draft) {
    return switch (origin) {
      case MEMORY -> Kind.MEMORY;
      case PROMPT -> Kind.PROMPT;
      default -> PromptLayout.kindOf(draft.role(draft.first() + origin - FIRST_TURN));
    };
  }

  @Override
  public List<Segment> part(PromptDraft draft, Kind kind, String message) {
    if (!kind.isTurn()) {
      return kind == Kind.RESPONSE ? segments(draft) : List.of();
    }
    String markers =
        template
            .sample()
            .map(sample -> kind == Kind.BOT ? sample.beforeBot() : sample.beforeUser())
            .orElse("");
    return List.of(new Segment(markers, true), new Segment(message, false));
  }

  @Override
  public boolean shows(Placeholder placeholder) {
    return true;
  }

  @Override
  public boolean shows(Role role, Placeholder placeholder) {
    return placeholder == Placeholder.MESSAGE;
  }

  @Override
  public boolean needsOpening(PromptDraft draft) {
    return render(draft).adaptations().contains(MessageAdaptation.OPEN_WITH_USER);
  }

  @Override
  public int[] prefix(Tokenizer tokenizer) {
    return new int[0];
  }

  @Override
  public int[] suffix(Tokenizer tokenizer) {
    return new int[0];
  }

  /**
   * With the mildest adaptations under which the template neither raises nor leaves a message out.
   */
  private Rendering render(PromptDraft draft) {
    List<Message> messages = messages(draft);
    TemplateException refusal = null;
    Rendering fullest = null;
    int leastMissing = Integer.MAX_VALUE;
    for (Set<MessageAdaptation> adaptations : MessageAdaptation.LADDER) {
      Optional<List<Message>> adapted = MessageAdaptation.apply(adaptations, messages);
      try {
        if (adapted.isPresent()) {
          Text text = template.render(adapted.get(), variables);
          int missing = missing(messages, text);
          if (missing < leastMissing) {
            leastMissing = missing;
            fullest = new Rendering(text, adaptations);
          }
        }
      } catch (TemplateException e) {
        if (e.isOverLimit()) {
          throw ChatTemplate.unusable(e);
        }
        refusal = refusal == null ? e : refusal;
      }
      if (leastMissing == 0) {
        break;
      }
    }
    if (fullest == null) {
      throw ChatTemplate.unusable(requireNonNull(refusal));
    }
    if (leastMissing > 0
        && missing(messages.subList(messages.size() - 1, messages.size()), fullest.text()) > 0) {
      throw new IllegalArgumentException(
          "The model's chat template leaves out the newest message. Correct it, or name another formatter.");
    }
    return fullest;
  }

  private static List<Message> messages(PromptDraft draft) {
    List<Message> messages = new ArrayList<>();
    // Even if all of it is cut, since many templates put a long default in place of none.
    if (!draft.conversation().memory().isEmpty() || !draft.conversation().prompt().isEmpty()) {
      Text system =
          MessageAdaptation.paragraphs(
              Text.of(draft.memory(), MEMORY), Text.of(draft.prompt(), PROMPT));
      messages.add(new Message(MessageAdaptation.SYSTEM, system));
    }
    for (int i = draft.first(); i < draft.end(); i++) {
      String role =
          draft.role(i) == Role.BOT ? MessageAdaptation.ASSISTANT : MessageAdaptation.USER;
      messages.add(new Message(role, Text.of(draft.message(i), FIRST_TURN + i - draft.first())));
    }
    return messages;
  }

  /** How many messages left no trace. Templates rightly drop white space and old reasoning. */
  private static int missing(List<Message> messages, Text rendered) {
    BitSet shown = new BitSet();
    rendered.addOriginsTo(shown);
    int missing = 0;
    BitSet own = new BitSet();
    for (Message message : messages) {
      own.clear();
      message.content().addOriginsTo(own);
      String text = message.content().toString();
      missing +=
          own.intersects(shown) || text.isBlank() || text.stripTrailing().endsWith("</think>")
              ? 0
              : 1;
    }
    return missing;
  }
}
