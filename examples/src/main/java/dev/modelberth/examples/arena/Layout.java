package dev.modelberth.examples.arena;

import dev.modelberth.submission.StoredSubmission;

/** What the pages share. */
final class Layout {
  private Layout() {}

  /**
   * A whole page.
   *
   * @param path of the tab to mark
   * @param busy whether work is under way that the page should keep up with
   */
  static Html page(String title, String path, boolean busy, Html content) {
    return Html.of(
        """
        <!doctype html>
        <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>{} · Modelberth arena</title>
        <link rel="icon" href="data:,">
        <link rel="stylesheet" href="/site.css">
        <nav><div><b>Modelberth <span>arena</span></b>{}{}{}</div></nav>
        <main data-busy="{}">{}</main>
        <script type="module" src="{}"></script>
        </html>
        """,
        title,
        tab("/", "Leaderboard", path),
        tab("/battle", "Battle", path),
        tab("/routes", "Routes", path),
        busy,
        content,
        path.equals("/battle") || path.equals("/routes") ? path + ".js" : "/live.js");
  }

  static String name(StoredSubmission stored) {
    return stored.submission().displayName().orElse(stored.id());
  }

  static Html status(StoredSubmission stored) {
    return Html.of(
        "<span class=\"badge {}\">{}</span>{}",
        stored.status(),
        stored.status(),
        stored.isProtected() ? Html.of(" <span class=\"badge\">protected</span>") : Html.NONE);
  }

  private static Html tab(String href, String label, String current) {
    return Html.of("<a href=\"{}\" aria-current=\"{}\">{}</a>", href, href.equals(current), label);
  }
}
