package dev.modelberth.stress;

/**
 * How far a check or a profile has come.
 *
 * @param phase {@code warm-up}, {@code stress} or {@code profile}
 * @param total the most that {@code done} can reach. A phase may end sooner.
 * @param unit {@code requests}, or {@code seconds} in a check that runs for a duration
 */
public record Progress(String phase, long done, long total, String unit) {}
