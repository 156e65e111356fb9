package dev.modelberth.stress.internal.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;

/** Lays a report out as one page. All text passes through {@link #escape}. */
public final class HtmlLayout {
  private static final String HEAD =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
      """;

  private final StringBuilder page = new StringBuilder(HEAD);

  private HtmlLayout() {}

  public static String of(ReportContent content) {
    return new HtmlLayout().write(content);
  }

  static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }

  private String write(ReportContent content) {
    element("title", "", (content.kind() + " " + content.model()).strip());
    page.append("<style>\n").append(styles()).append("</style>\n<main>\n<header>\n");
    element("p", "kind", "Modelberth \u00b7 " + content.kind());
    element("h1", "", content.model());
    element("p", "subtitle", content.subtitle());
    page.append("</header>\n");
    content.verdict().ifPresent(verdict -> notice(verdict.outcome().toString(), verdict.reason()));
    page.append("<section class=\"facts\">\n");
    for (ReportContent.Fact fact : content.facts()) {
      page.append("<div>");
      element("h2", "", fact.label());
      String[] figure = fact.value().split(" ", 2);
      page.append("<p class=\"value\">").append(escape(figure[0])).append(' ');
      element("small", "", figure.length > 1 ? figure[1] : "");
      page.append("</p>");
      element("p", "note", fact.note().replaceAll("(?<=\\d) (?=m?s\\b)", "\u00a0"));
      page.append("</div>\n");
    }
    page.append("</section>\n<section class=\"panels\">\n");
    for (Chart chart : content.charts().get()) {
      page.append("<figure>");
      element("h2", "", chart.title);
      element("p", "note", chart.caption);
      page.append(chart.svg()).append("</figure>\n");
    }
    table(content.table());
    page.append("</section>\n");
    content.failures().forEach(failure -> notice("failed", failure));
    content.warnings().forEach(warning -> notice("warning", warning));
    return page.append("</main>\n</html>\n").toString();
  }

  private void table(ReportContent.Table table) {
    if (table.rows().size() < 2) {
      return;
    }
    page.append("<figure class=\"table\">");
    element("h2", "", table.title());
    page.append("<table>\n");
    String cell = "th";
    for (List<String> row : table.rows()) {
      page.append("<tr>");
      for (String value : row) {
        element(cell, "", value);
      }
      page.append("</tr>\n");
      cell = "td";
    }
    page.append("</table></figure>\n");
  }

  private void notice(String kind, String text) {
    page.append("<p class=\"notice ").append(kind).append("\">");
    element("b", "", kind);
    element("span", "", text);
    page.append("</p>\n");
  }

  private void element(String tag, String style, String text) {
    page.append('<')
        .append(tag)
        .append(style.isEmpty() ? "" : " class=\"" + style + "\"")
        .append('>');
    page.append(escape(text)).append("</").append(tag).append('>');
  }

  private static String styles() {
    try (InputStream in =
        Objects.requireNonNull(HtmlLayout.class.getResourceAsStream("report.css"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
