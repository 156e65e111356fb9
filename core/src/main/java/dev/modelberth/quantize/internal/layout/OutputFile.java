package dev.modelberth.quantize.internal.layout;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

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

  /**
   * Cuts files into {@code count} runs with about equal work, of which some may be empty.
   * Neighbours stay together, since they read the same source files, and each of those is fetched
   * whole to check its hash.
   */
  public static List<List<OutputFile>> shares(List<OutputFile> files, int count) {
    double total = Math.max(1, files.stream().mapToLong(OutputFile::sourceBytes).sum());
    List<List<OutputFile>> shares =
        Stream.<List<OutputFile>>generate(ArrayList::new).limit(count).toList();
    long before = 0;
    for (OutputFile file : files) {
      double middle = before + file.sourceBytes() / 2.0;
      shares.get(Math.min(count - 1, (int) (middle / total * count))).add(file);
      before += file.sourceBytes();
    }
    return shares;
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
    parts.forEach(part -> part.source().ifPresent(range -> names.add(range.file())));
    return names;
  }
}
