package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.weights.FileRange;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The order in which to make those parts of a file that are read from the source.
 *
 * <p>A source file's hash takes its bytes from first to last, and whatever is read ahead of that is
 * fetched twice. GGUF stacks a layer's experts in another order than they are stored in. So parts
 * are made in the source's order, and an {@link Assembler} holds back those that come early.
 *
 * @param indexes into the file's parts
 */
record ReadingOrder(OutputFile file, List<Integer> indexes) {
  /** The file's own order if there is no hash to check, or no room to hold parts back in. */
  static ReadingOrder of(OutputFile file, ModelSnapshot snapshot) {
    List<Part> parts = file.parts();
    List<Integer> asWritten =
        IntStream.range(0, parts.size())
            .filter(i -> parts.get(i).source().isPresent())
            .boxed()
            .toList();
    if (file.sourceFiles().stream().allMatch(name -> snapshot.file(name).expectedHash() == null)) {
      return new ReadingOrder(file, asWritten);
    }
    List<Integer> asStored = new ArrayList<>(asWritten);
    asStored.sort(
        Comparator.comparing(
            index -> parts.get(index).source().orElseThrow(),
            Comparator.comparing(FileRange::file).thenComparingLong(FileRange::offset)));
    return new ReadingOrder(
        file, Spool.hasRoomFor(mostHeldBack(parts, asWritten, asStored)) ? asStored : asWritten);
  }

  /** At most this: the longest stretch at whose end both orders have made the same parts. */
  private static long mostHeldBack(
      List<Part> parts, List<Integer> asWritten, List<Integer> asStored) {
    long most = 0;
    long stretch = 0;
    int furthest = 0;
    for (int i = 0; i < asStored.size(); i++) {
      furthest = Math.max(furthest, asStored.get(i));
      stretch = furthest == asWritten.get(i) ? 0 : stretch + parts.get(asStored.get(i)).size();
      most = Math.max(most, stretch);
    }
    return most;
  }

  Stream<Part> parts() {
    return indexes.stream().map(file.parts()::get);
  }
}
