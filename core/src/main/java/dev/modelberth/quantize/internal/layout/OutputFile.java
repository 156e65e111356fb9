package dev.modelberth.quantize.internal.layout;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A file of an artifact, as the parts that make it up. */
public record OutputFile(String name, List<Part> parts) {
  public static OutputFile of(String name, byte[] content) {
    return new OutputFile(name, List.of(Part.of(content)));
  }

  public static OutputFile copyOf(ModelSnapshot snapshot, String name) {
    return new OutputFile(name, List.of(new Part.Copy(snapshot.file(name))));
  }

  /** Copies of the tokenizer, chat template and generation files. */
  public static List<OutputFile> companionsOf(ModelSnapshot snapshot) {
    return ModelFiles.companions(snapshot).stream().map(name -> copyOf(snapshot, name)).toList();
  }

  public long size() {
    return parts.stream().mapToLong(Part::size).sum();
  }

  public long sourceBytes() {
    return parts.stream().mapToLong(Part::sourceBytes).sum();
  }

  /** The files of the source that it reads. */
  public Set<String> sourceFiles() {
    Set<String> names = new LinkedHashSet<>();
    for (Part part : parts) {
      if (part instanceof Part.Copy copy) {
        names.add(copy.file().name());
      } else if (part instanceof Part.Encoded encoded) {
        names.add(encoded.tensor().range().file());
      }
    }
    return names;
  }
}
