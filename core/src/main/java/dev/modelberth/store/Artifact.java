package dev.modelberth.store;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A model's files, complete in a store. Read them with {@link Artifacts}.
 *
 * @param id its address in the store; the same id always means the same bytes
 * @param location its folder, or its URL prefix ending in {@code /}
 * @param format how it holds the weights
 * @param files every file but the manifest
 * @param facts what its maker recorded, such as the source, the recipe and the parameter count
 */
public record Artifact(
    String id,
    String location,
    ArtifactFormat format,
    List<ArtifactFile> files,
    Map<String, String> facts) {

  /** Copies the collections, and sorts the facts by name. */
  public Artifact {
    Keys.requireId(id);
    files = List.copyOf(files);
    facts = Collections.unmodifiableMap(new TreeMap<>(facts));
  }

  /** The file of that name, if the artifact has one. */
  public Optional<ArtifactFile> file(String name) {
    return files.stream().filter(file -> file.name().equals(name)).findFirst();
  }

  /** The size of all its files, in bytes. */
  public long size() {
    return files.stream().mapToLong(ArtifactFile::size).sum();
  }
}
