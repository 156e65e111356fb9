package dev.modelberth.arena;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads votes from the rows under a CSV header. */
final class CsvVotes {
  private static final char[] SEPARATORS = {',', ';', '\t', '|'};

  private final char separator;
  private final List<VoteColumn> columns;
  private final int left;
  private final int right;
  private final int winner;
  private final int leftLength;
  private final int rightLength;
  private final int last;
  private final FieldCache<VoteRowParser.Model> models = new FieldCache<>(VoteRowParser.Model::new);
  private final FieldCache<VoteRowParser.WinnerField> winners =
      new FieldCache<>(VoteRowParser.WinnerField::new);
  private final FieldCache<String> lengths = new FieldCache<>(text -> text);

  private CsvVotes(char separator, List<VoteColumn> columns) {
    this.separator = separator;
    this.columns = columns;
    boolean sides = columns.contains(VoteColumn.LEFT) && columns.contains(VoteColumn.RIGHT);
    left = columns.indexOf(sides ? VoteColumn.LEFT : VoteColumn.MODEL_A);
    right = columns.indexOf(sides ? VoteColumn.RIGHT : VoteColumn.MODEL_B);
    winner = columns.indexOf(VoteColumn.WINNER);
    leftLength = columns.indexOf(VoteColumn.LEFT_LENGTH);
    rightLength = columns.indexOf(VoteColumn.RIGHT_LENGTH);
    last = Math.max(winner, Math.max(left, right));
  }

  /** A reader for the rows under this line, if the line is a header of votes. */
  static Optional<CsvVotes> withHeader(String line) {
    for (char separator : SEPARATORS) {
      // A separator inside quotes is followed by an odd number of them.
      String outsideQuotes = Pattern.quote("" + separator) + "(?=(?:[^\"]*+\"[^\"]*+\")*+[^\"]*+$)";
      if (line.indexOf(separator) >= 0 && VoteColumn.key(line).contains("winner")) {
        List<VoteColumn> columns =
            Arrays.stream(line.split(outsideQuotes, -1)).map(VoteColumn::named).toList();
        CsvVotes votes = new CsvVotes(separator, columns);
        if (votes.left >= 0 && votes.right >= 0 && votes.winner >= 0) {
          return Optional.of(votes);
        }
      }
    }
    return Optional.empty();
  }

  void read(InputStream in, long firstLine, VoteRowParser ballots) throws IOException {
    ballots.line = firstLine - 1;
    for (int field : new int[] {left, right, winner}) {
      if (columns.lastIndexOf(columns.get(field)) != field) {
        throw new IllegalArgumentException(
            "Two columns are named " + columns.get(field).name().toLowerCase(Locale.ROOT) + ".");
      }
    }
    CsvRows rows = new CsvRows(in, separator, firstLine);
    for (ballots.line = firstLine; rows.next(); ballots.line = rows.nextLine()) {
      try {
        count(rows, ballots);
      } catch (IllegalArgumentException e) {
        if (!rows.isBlankFrom(0) && !isHeader(rows)) {
          throw e;
        }
      }
    }
  }

  private void count(CsvRows row, VoteRowParser ballots) {
    if (row.fields() <= last || !row.isBlankFrom(columns.size())) {
      if (row.isBlankFrom(0)) {
        return;
      }
      throw new IllegalArgumentException(
          "The header has " + columns.size() + " fields, but this row has " + row.fields() + ".");
    }
    VoteRowParser.WinnerField won = winners.get(row, winner);
    int gap = 0;
    if (Math.min(leftLength, rightLength) >= 0
        && Math.max(leftLength, rightLength) < row.fields()) {
      gap = ballots.gap(lengths.get(row, leftLength), lengths.get(row, rightLength));
    }
    ballots.count(models.get(row, left), models.get(row, right), gap, won);
  }

  /** Files that were joined end to end repeat their header. */
  private boolean isHeader(CsvRows row) {
    return row.fields() > last
        && VoteColumn.named(row.text(winner)) == VoteColumn.WINNER
        && VoteColumn.named(row.text(left)) == columns.get(left);
  }
}
