package dev.modelberth.chat;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class StopWordFilterTest {
  private final List<String> pieces = new ArrayList<>();

  private StopWordFilter stoppingAt(String... words) {
    pieces.clear();
    return new StopWordFilter(new StopWords(List.of(words)), pieces::add);
  }

  @Test
  void emitsNoPartOfAStopWordThatArrivesInPieces() {
    StopWordFilter stream = stoppingAt("DEFGHIJ");
    List.of("ABC", "DEF", "G", "HI", "J", "KL").forEach(stream::accept);

    assertThat(stream.finish()).isEqualTo("ABC");
    assertThat(pieces).containsExactly("ABC");
  }

  @Test
  void keepsTheTextThatSharesAChunkWithTheStopWord() {
    StopWordFilter stream = stoppingAt("\n");
    stream.accept("?\nUser:");

    assertThat(stream.finish()).isEqualTo("?");
    assertThat(pieces).containsExactly("?");
  }

  @Test
  void flushesHeldTextWhenTheTurnEnds() {
    StopWordFilter stream = stoppingAt("assistant:");
    List.of("such ", "as").forEach(stream::accept);
    assertThat(pieces).containsExactly("such");

    stream.finish();
    assertThat(pieces).containsExactly("such", " as");
  }

  @Test
  void releasesHeldTextAsSoonAsItIsNoStopWord() {
    StopWordFilter stream = stoppingAt("You:");
    List.of("You", "r turn").forEach(stream::accept);

    assertThat(pieces).containsExactly("Your turn");
  }

  @Test
  void waitsForALongerStopWordThatStartsEarlier() {
    StopWordFilter stream = stoppingAt("bc", "abcd");
    List.of("xabc", "d").forEach(stream::accept);

    assertThat(stream.finish()).isEqualTo("x");
    assertThat(pieces).containsExactly("x");
  }

  @Test
  void neverSplitsACharacter() {
    StopWordFilter stream = stoppingAt();
    String wave = "👋";
    List.of("Hi" + wave.charAt(0), wave.substring(1)).forEach(stream::accept);

    assertThat(pieces).containsExactly("Hi", wave);
  }

  @Property(tries = 2_000, seed = "8")
  void piecesAddUpToTheWholeReplyHoweverTheTextIsSplit(
      @ForAll("texts") List<String> chunks, @ForAll("texts") List<String> stopWords) {
    String whole = String.join("", chunks);
    Matcher earliest =
        Pattern.compile(
                stopWords.stream()
                    .map(word -> (word.isBlank() ? "(?<=\\S\\s{0,24})" : "") + Pattern.quote(word))
                    .collect(Collectors.joining("|")))
            .matcher(whole);
    String expected = (earliest.find() ? whole.substring(0, earliest.start()) : whole).strip();

    StopWordFilter stream = stoppingAt(stopWords.toArray(String[]::new));
    chunks.forEach(stream::accept);

    assertThat(stream.finish()).isEqualTo(expected);
    assertThat(String.join("", pieces)).isEqualTo(expected);
    assertThat(pieces).doesNotContain("");
  }

  @Provide
  Arbitrary<List<String>> texts() {
    return Arbitraries.strings()
        .withChars("ab \n")
        .ofMinLength(1)
        .ofMaxLength(4)
        .list()
        .ofMinSize(1)
        .ofMaxSize(6);
  }
}
