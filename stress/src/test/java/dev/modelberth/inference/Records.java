package dev.modelberth.inference;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Published submission records, which are kept beside the checkout and not in it. */
public final class Records {
  private Records() {}

  /** The first group of each match in a record. Skips the test if the records are absent. */
  public static List<String> find(String record, String regex) throws IOException {
    Path file =
        Path.of(System.getProperty("modelberth.root", ".."), "../shared/records", record + ".txt");
    assumeTrue(Files.exists(file), "The published records are not at " + file);
    return Pattern.compile(regex, Pattern.MULTILINE)
        .matcher(Files.readString(file))
        .results()
        .map(match -> match.group(1))
        .toList();
  }
}
