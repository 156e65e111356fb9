package dev.modelberth.pipeline.internal;

import java.time.Duration;

/**
 * The right to write to a run.
 *
 * @param fence rises with each claim, so the journal can refuse a host that was overtaken
 */
public record Lease(String runId, long fence, Duration term) {}
