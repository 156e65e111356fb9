package dev.modelberth.route;

import java.time.Instant;
import java.util.Optional;

/**
 * One entry in a route's history.
 *
 * @param route as the change left it; empty if it was removed
 * @param runId the run that made the change, if one did
 */
public record RouteChange(
    Instant time, Optional<Route> route, Optional<String> runId, String actor, String reason) {}
