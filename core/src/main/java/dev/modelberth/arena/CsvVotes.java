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
  private final List<Column> columns;
  private final int left;
  private final int right;
  private final int winner;
  private final int leftLength;
  private final int rightLength;
  private final int last;
  private final FieldCache<Ballots.Model> models = new FieldCache<>(Ballots.Model::new);
  private final FieldCache<Winner> winners = new FieldCache<>(Ballots::winner);
  private final FieldCache<String> lengths = new FieldCache<>(text -> text);

  private CsvVotes(char separator, List<Column> columns) {
    this.separator = separator;
    this.columns = columns;
    boolean sides = columns.contains(Column.LEFT) && columns.contains(Column.RIGHT);
    left = columns.indexOf(sides ? Column.LEFT : Column.MODEL_A);
    right = columns.indexOf(sides ? Column.RIGHT : Column.MODEL_B);
    winner = columns.indexOf(Column.WINNER);
    leftLength = columns.indexOf(Column.LEFT_LENGTH);
    rightLength = columns.indexOf(Column.RIGHT_LENGTH);
    last = Math.max(winner, Math.max(left, right));
  }

  /** A reader for the rows under this line, if the line is a header of votes. */
  static Optional<CsvVotes> withHeader(String line) {
    for (char separator : SEPARATORS) {
      // A separator inside quotes is followed by an odd number of them.
      String outsideQuotes = Pattern.quote("" + separator) + "(?=(?:[^\"]*+\"[^\"]*+\")*+[^\"]*+$)";
      if (line.indexOf(separator) >= 0 && Column.key(line).contains("winner")) {
        List<Column> columns =
            Arrays.stream(line.split(outsideQuotes, -1)).map(Column::named).toList();
        CsvVotes votes = new CsvVotes(separator, columns);
        if (votes.left >= 0 && votes.right >= 0 && votes.winner >= 0) {
          return Optional.of(votes);
        }
      }
    }
    return Optional.empty();
  }

  void read(InputStream in, long firstLine, Ballots ballots) throws IOException {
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

  private void count(CsvRows row, Ballots ballots) {
    if (row.fields() <= last || !row.isBlankFrom(columns.size())) {
      if (row.isBlankFrom(0)) {
        return;
      }
      throw new IllegalArgumentException(
          "The header has " + columns.size() + " fields, but this row has " + row.fields() + ".");
    }
    Winner won = winners.get(row, winner);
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
        && Column.named(row.text(winner)) == Column.WINNER
        && Column.named(row.text(left)) == columns.get(left);
  }
}
