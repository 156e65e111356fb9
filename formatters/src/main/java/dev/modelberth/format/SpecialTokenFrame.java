package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;

/** The ids that a model wants before and after every input. */
record SpecialTokenFrame(List<Integer> prefix, List<Integer> suffix) {

  /** Reads the post-processor, and falls back on the chat template or {@code add_bos_token}. */
  static SpecialTokenFrame of(TokenizerFiles files, ChatSettings chat, ControlTokens controls) {
    SpecialTokenFrame frame = new SpecialTokenFrame(new ArrayList<>(), new ArrayList<>());
    frame.wrapIn(files.definition().path("post_processor"), files);
    ControlTokens.Token bos = chat.beginning().map(controls::named).orElse(null);
    if (frame.prefix.isEmpty() && bos != null) {
      frame.prefix.add(bos.id());
    }
    return frame;
  }

  private void wrapIn(JsonNode processor, TokenizerFiles files) {
    if (processor.has("processors")) {
      processor.get("processors").forEach(inner -> wrapIn(inner, files));
    } else if (processor.has("cls")) {
      prefix.add(0, processor.path("cls").path(1).asInt());
      suffix.add(processor.path("sep").path(1).asInt());
    } else if (processor.has("single")) {
      List<Integer> before = new ArrayList<>();
      List<Integer> side = before;
      for (JsonNode piece : processor.get("single")) {
        if (piece.has("Sequence")) {
          side = suffix;
          continue;
        }
        String name = piece.path("SpecialToken").path("id").asText();
        JsonNode ids = processor.path("special_tokens").path(name).path("ids");
        if (ids.isEmpty()) {
          throw files.invalid(
              "the post-processor in tokenizer.json adds " + name + ", which has no id");
        }
        for (JsonNode id : ids) {
          side.add(id.asInt());
        }
      }
      prefix.addAll(0, before);
    }
  }
}
