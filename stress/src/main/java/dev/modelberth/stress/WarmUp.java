package dev.modelberth.stress;

/**
 * The requests that were sent before measuring began. They count in no other figure.
 *
 * @param requests how many were sent, failures included
 * @param latency of those that succeeded
 * @param settled whether their latency had stopped changing by the end
 */
public record WarmUp(long requests, long failed, Latencies latency, boolean settled) {}
