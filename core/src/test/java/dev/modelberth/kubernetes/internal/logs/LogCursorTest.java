package dev.modelberth.kubernetes.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class LogCursorTest {
  private record Line(Instant time, String text) {}

  /** Stamps repeat, step back a little and jump ahead, and texts repeat too. */
  @Property(tries = 300, seed = "7")
  void everyLineComesOnceWhereverReadingsAreCut(@ForAll long seed) {
    Random random = new Random(seed);
    List<Line> log = new ArrayList<>();
    Instant clock = Instant.parse("2026-04-06T15:09:21Z");
    for (int i = random.nextInt(60); i > 0; i--) {
      clock = clock.plusMillis(List.of(0, 0, 1, 400, 3000).get(random.nextInt(5)));
      log.add(
          new Line(
              clock.minusMillis(random.nextInt(4) == 0 ? 300 : 0),
              List.of("", "é", "a b").get(random.nextInt(3))));
    }
    List<String> heard = new ArrayList<>();
    LogCursor cursor = new LogCursor(heard::add);

    for (int cuts = random.nextInt(8); cuts >= 0; cuts--) {
      Instant since = cursor.rewind().orElse(Instant.MIN);
      byte[] reading =
          log.stream()
              .filter(line -> !line.time().isBefore(since))
              .map(line -> line.time() + " " + line.text() + "\n")
              .collect(Collectors.joining())
              .getBytes(UTF_8);
      int end = cuts == 0 ? reading.length : random.nextInt(reading.length + 1);
      int split = random.nextInt(end + 1);
      cursor.accept(Arrays.copyOfRange(reading, 0, split));
      cursor.accept(Arrays.copyOfRange(reading, split, end));
    }

    assertThat(heard).isEqualTo(log.stream().map(Line::text).toList());
  }

  @Test
  void anEndlessLineIsCutAndTheKubeletsOwnWordsAreDropped() {
    List<String> heard = new ArrayList<>();
    LogCursor cursor = new LogCursor(heard::add);

    cursor.accept(("2026-04-06T15:09:21Z " + "x".repeat(1 << 20) + "\n").getBytes(UTF_8));
    cursor.accept("failed to create fsnotify watcher: too many open files\n".getBytes(UTF_8));
    cursor.accept("2026-04-06T17:09:22.5+02:00 next\r\n".getBytes(UTF_8));

    assertThat(heard).hasSize(2).endsWith("next");
    assertThat(heard.get(0).length()).isBetween(16_000, LogCursor.MAX_LINE_BYTES);
  }
}
