package dev.modelberth.internal.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PythonLiteralTest {
  /** On the right is {@code json.dumps(ast.literal_eval(left))}. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'a': [1, -2.5, 1e-05, 1_000], 3: None,} | {"a": [1, -2.5, 1e-05, 1000], "3": null}
          (True, (False), (1,), (), {})            | [true, false, [1], [], {}]
          'it\\'s' " a " '''b'c'''                 | "it's a b'c"
          '\\x41\\101\\U0001F600\\n\\d'            | "AA😀\\n\\\\d"
          r'\\n\\''  # raw                         | "\\\\n\\\\'"
          12345678901                              | 12345678901
          """)
  void readsWhatPythonReads(String literal, String json) throws IOException {
    assertThat(PythonLiteral.parse(literal)).isEqualTo(new ObjectMapper().readTree(json));
  }

  /** Each is its own {@code repr}. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'a': [1, 1.0, 0.0, 0.0001, 1e-05, 1.5e+16, 12345678.9], 'b': None, 'c': True}",
        "[\"it's\", 'both \\' and \"', '\\n\\x1b\\xa0é😀\\\\']"
      })
  void writesWhatPythonWrites(String literal) {
    assertThat(PythonLiteral.write(PythonLiteral.parse(literal))).isEqualTo(literal);
  }

  @Property(tries = 200, seed = "1")
  void anyStringSurvivesTheRoundTrip(@ForAll String text) {
    assertThat(PythonLiteral.parse(PythonLiteral.quote(text))).isEqualTo(TextNode.valueOf(text));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ['open]          | No quote closes the string that starts at line 1, column 2
          [1 2]            | Expected ',' or ']' but found '2' at line 1, column 4
          {'a': 1, 'b'}    | Expected ':'
          print(1)         | Expected a value but found print
          [1] + [2]        | Expected the end of the text
          '\\x4'           | needs a character's code
          [1,              | found the end of the text
          """)
  void saysWhereItIsMalformed(String literal, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PythonLiteral.parse(literal))
        .withMessageContaining(message);
  }
}
