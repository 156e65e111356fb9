package dev.modelberth.registry.internal;

import dev.modelberth.route.Route;

/** A route, and the number of its trial, which is 0 without a candidate. */
public record StoredRoute(Route route, long trial) {}
