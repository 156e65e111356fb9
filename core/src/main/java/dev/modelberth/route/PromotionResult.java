package dev.modelberth.route;

import dev.modelberth.stress.Verdict;

/**
 * How a promotion ended. Only a pass has made the submission the stable release.
 *
 * @param serving the route's stable release afterwards, or an empty string if the route is gone
 * @param comparison the figures at the last look
 */
public record PromotionResult(
    String route, String serving, Verdict verdict, Comparison comparison) {}
