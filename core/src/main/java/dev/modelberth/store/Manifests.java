package dev.modelberth.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** An artifact's manifest. It holds no time or place, so racing writers make the same bytes. */
final class Manifests {
  private static final String KIND = "modelberth.artifact";

  private Manifests() {}

  static byte[] write(Artifact artifact) {
    ObjectNode json = Sealed.start(KIND);
    json.put("id", artifact.id());
    json.put("format", artifact.format().name().toLowerCase(Locale.ROOT));
    artifact.facts().forEach(json.putObject("facts")::put);
    ArrayNode files = json.putArray("files");
    artifact.files().forEach(file -> writeFile(file, files.addObject()));
    return Sealed.seal(json);
  }

  /** What the manifest describes, with no look at the files. */
  static Optional<Artifact> read(ArtifactStore store, String id) {
    return Sealed.read(store, Keys.manifest(id), KIND)
        .filter(json -> json.path("id").asText().equals(id))
        .map(json -> artifact(store, id, json));
  }

  static ObjectNode writeFile(ArtifactFile file, ObjectNode json) {
    return json.put("name", file.name()).put("size", file.size()).put("sha256", file.sha256());
  }

  static ArtifactFile readFile(JsonNode json) {
    return new ArtifactFile(
        json.path("name").asText(), json.path("size").asLong(), json.path("sha256").asText());
  }

  private static Artifact artifact(ArtifactStore store, String id, JsonNode json) {
    List<ArtifactFile> files = new ArrayList<>();
    json.path("files").forEach(file -> files.add(readFile(file)));
    Map<String, String> facts = new HashMap<>();
    json.path("facts").forEachEntry((name, value) -> facts.put(name, value.asText()));
    ArtifactFormat format =
        ArtifactFormat.valueOf(json.path("format").asText().toUpperCase(Locale.ROOT));
    return new Artifact(id, store.location(Keys.folder(id)), format, files, facts);
  }
}
