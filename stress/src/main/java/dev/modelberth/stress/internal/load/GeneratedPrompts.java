package dev.modelberth.stress.internal.load;

import dev.modelberth.inference.Input;
import java.util.SplittableRandom;
import java.util.function.IntFunction;

/**
 * Prompts of random words, which depend on the seed and the index alone. They differ from the first
 * word on, so a prefix cache can't flatter the server. Each word is one token in common
 * vocabularies.
 */
record GeneratedPrompts(long seed, int words) implements IntFunction<Input> {
  private static final String[] WORDS =
      """
      about after again air all also and animal answer any area ask back bad bank bed best big bird
      black blue boat body book box boy bring build call can car care case cat change child city class
      clear close cold come company country course cut dark day deep dog door down draw dream drive
      early earth east eat end even eye face fact fall family far fast father feel field find fire first
      fish five floor food foot form four free friend full game girl give glass gold good great green
      ground group grow half hand happy hard head hear heart heavy help high hold home hope horse hot
      hour house idea island job keep key kind king know land large last late learn leave left letter
      life light line list little live long look love low make man map market mind money month moon
      morning mother move music name near need never new next night north note number old open order
      page paper part party people picture place plan plant play point power question quick rain read
      real red rest right river road rock room round run school sea second see send ship short show side
      simple sleep slow small snow song sound south space stand star start stone story street strong
      sun table take talk team tell thing think three time today top town tree true turn two under voice
      wait walk wall want warm watch water way week west white wind window winter wood word work world
      write year young
      """
          .strip()
          .split("\\s+");

  @Override
  public Input apply(int index) {
    SplittableRandom random = new SplittableRandom(new SplittableRandom(seed).nextLong() + index);
    StringBuilder text = new StringBuilder(words * 6).append(WORDS[random.nextInt(WORDS.length)]);
    for (int i = 1; i < words; i++) {
      text.append(' ').append(WORDS[random.nextInt(WORDS.length)]);
    }
    return Input.text(text.toString());
  }
}
