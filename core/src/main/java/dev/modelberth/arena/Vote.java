package dev.modelberth.arena;

/**
 * The outcome of one battle.
 *
 * @param battleId 1 to 200 characters that no other battle has, so that the vote counts once
 * @param leftLength of the left reply, in the unit of {@code rightLength}; both 0 if unknown
 */
public record Vote(
    String battleId, Pairing pairing, Winner winner, int leftLength, int rightLength) {
  public Vote {
    if (battleId.isEmpty() || battleId.length() > 200) {
      throw new IllegalArgumentException(
          "A battle's id has 1 to 200 characters, not " + battleId.length() + ".");
    }
    int unused = Tally.lengthGap(leftLength, rightLength);
  }

  /** A vote on replies of unknown length. */
  public static Vote of(String battleId, String left, String right, Winner winner) {
    return new Vote(battleId, new Pairing(left, right), winner, 0, 0);
  }
}
