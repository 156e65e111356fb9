package dev.modelberth.internal.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFilesTest {
  private static final String TEXT = "café\r\n你好 😀";

  @TempDir Path folder;

  private Path file(String text, String encoding) throws IOException {
    return Files.writeString(folder.resolve("saved.txt"), text, Charset.forName(encoding));
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, 0",
    "UTF-8, 1",
    "UTF-8, 2",
    "UTF-16LE, 0",
    "UTF-16LE, 1",
    "UTF-16BE, 0",
    "UTF-16BE, 1",
    "UTF-32LE, 1",
    "UTF-32BE, 1"
  })
  void readsUnicodeWithAnyNumberOfMarks(String encoding, int marks) throws IOException {
    Path file = file("\uFEFF".repeat(marks) + TEXT, encoding);

    assertThat(TextFiles.read(file, 100)).isEqualTo(TEXT);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void readsAPipe() throws Exception {
    Path pipe = folder.resolve("pipe");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    Process writer =
        new ProcessBuilder("cp", file(TEXT, "UTF-8").toString(), pipe.toString()).start();
    try {
      assertThat(TextFiles.read(pipe, 100)).isEqualTo(TEXT);
    } finally {
      writer.destroy();
    }
  }

  @Test
  void anEmptyFileIsEmptyText() throws IOException {
    assertThat(TextFiles.read(file("", "UTF-8"), 100)).isEmpty();
  }

  @Test
  void refusesToGuessAnotherEncoding() throws IOException {
    Path file = file("one\ncafé au lait", "windows-1252");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> TextFiles.read(file, 100))
        .withMessageContaining("saved.txt, line 2, is not UTF-8");
  }

  @Test
  void takesAFileAtTheLimitAndRefusesOnePastIt() throws IOException {
    Path file = file("12345", "UTF-8");

    assertThat(TextFiles.read(file, 5)).isEqualTo("12345");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TextFiles.read(file, 4))
        .withMessageContaining("limit of 4 bytes");
  }

  @Test
  void namesAMissingFileAndAFolder() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TextFiles.read(folder.resolve("gone"), 100))
        .withMessageContaining("gone does not exist");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TextFiles.read(folder, 100))
        .withMessageContaining("is a folder");
  }
}
