package dev.modelberth.arena;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.internal.base.TextFiles;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/**
 * The votes in a file.
 *
 * @param selfBattles the rows left out because one model was on both sides
 * @param hasLengths whether the file gives the lengths of replies
 */
public record VoteFile(Tally tally, long selfBattles, boolean hasLengths) {
  private static final int HEAD_BYTES = 1 << 16;
  private static final String UTF_8_MARK = new String("\uFEFF".getBytes(UTF_8), ISO_8859_1);

  /**
   * Reads CSV, JSON Lines or a JSON array as a stream, so the file may be of any size.
   *
   * <p>A vote has {@code left}, {@code right} and {@code winner} ({@code left}, {@code right} or
   * {@code tie}), or Chatbot Arena's {@code model_a}, {@code model_b} and {@code winner} ({@code
   * model_a}, {@code model_b}, {@code tie}, {@code tie (bothbad)} or {@code both_bad}). It may have
   * {@code left_length} and {@code right_length}. Other fields are ignored. The encoding, the
   * separator, letter case, blank rows, title lines and gzip make no difference.
   *
   * @throws VoteFileException if the file can't be read, holds no votes, or has one bad row
   */
  public static VoteFile read(Path file) {
    VoteRowParser ballots = new VoteRowParser();
    try (InputStream raw = TextFiles.openBytes(file, Long.MAX_VALUE);
        InputStream in =
            asUtf8(
                isGzip(raw)
                    ? new BufferedInputStream(new GZIPInputStream(raw, HEAD_BYTES), HEAD_BYTES)
                    : raw)) {
      read(in, ballots);
    } catch (NoSuchFileException e) {
      throw new VoteFileException(file + " does not exist.", e);
    } catch (AccessDeniedException e) {
      throw new VoteFileException(file + " can't be read: permission denied.", e);
    } catch (IOException e) {
      throw new VoteFileException(file + " can't be read: " + e.getMessage(), e);
    } catch (IllegalArgumentException e) {
      String where = ballots.line == 0 ? "" : ", line " + ballots.line;
      throw new VoteFileException(file + where + ": " + e.getMessage(), e);
    }
    VoteFile votes = ballots.result();
    if (votes.tally().battles() == 0) {
      throw new VoteFileException(file + " holds no votes between two models.", null);
    }
    return votes;
  }

  /**
   * The sets of names that differ only in letter case, character width or a final period. They are
   * counted as different models, and may be one model spelled in several ways.
   */
  public List<List<String>> lookalikes() {
    Map<String, List<String>> byKey = new TreeMap<>();
    for (String name : tally.models()) {
      String key = Normalizer.normalize(name, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
      byKey
          .computeIfAbsent(
              key.endsWith(".") ? key.substring(0, key.length() - 1) : key, k -> new ArrayList<>())
          .add(name);
    }
    return byKey.values().stream().filter(names -> names.size() > 1).map(List::copyOf).toList();
  }

  private static boolean isGzip(InputStream in) throws IOException {
    in.mark(2);
    boolean gzip = (in.read() | in.read() << 8) == GZIPInputStream.GZIP_MAGIC;
    in.reset();
    return gzip;
  }

  /** Rows are split as bytes, so UTF-16 goes through a temporary file. */
  private static InputStream asUtf8(InputStream in) throws IOException {
    Optional<Reader> wide = TextFiles.wideReader(in);
    if (wide.isEmpty()) {
      return in;
    }
    Path copy = Files.createTempFile("modelberth-votes", null);
    try (Writer out = new OutputStreamWriter(Files.newOutputStream(copy), UTF_8)) {
      wide.get().transferTo(out);
    } catch (IOException e) {
      Files.delete(copy);
      throw e;
    }
    return new BufferedInputStream(Files.newInputStream(copy, StandardOpenOption.DELETE_ON_CLOSE));
  }

  /** Looks past any title lines for a header or for JSON, and reads on from there. */
  private static void read(InputStream in, VoteRowParser ballots) throws IOException {
    in.mark(HEAD_BYTES);
    // One character for each byte, so that offsets in the text are offsets in the stream.
    String head = new String(in.readNBytes(HEAD_BYTES), ISO_8859_1);
    in.reset();
    if (head.startsWith("PAR1") || head.startsWith("PK\3\4")) {
      throw new IllegalArgumentException("This is Parquet, a workbook or a zip. Save it as CSV.");
    }
    Pattern json = Pattern.compile("\\s*(\\{\\s*(\"|$)|\\[\\s*([{\\]]|$))");
    Matcher lines = Pattern.compile("([^\r\n]*)(\r\n|\r|\n|\\z)").matcher(head);
    lines.region(head.startsWith(UTF_8_MARK) ? UTF_8_MARK.length() : 0, head.length());
    for (long line = 1; lines.find(); line++) {
      if (json.matcher(lines.group(1)).lookingAt()) {
        in.skipNBytes(lines.start());
        JsonVotes.read(in, line, ballots);
        return;
      }
      Optional<CsvVotes> csv = CsvVotes.withHeader(lines.group(1));
      if (csv.isPresent()) {
        in.skipNBytes(lines.end());
        csv.get().read(in, line + 1, ballots);
        return;
      }
    }
    if (!head.isBlank()) {
      throw new IllegalArgumentException(
          "No header names the columns left, right and winner, or model_a, model_b and winner.");
    }
  }
}
