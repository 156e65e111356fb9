package dev.modelberth.pipeline;

import java.util.List;

/**
 * Removes the resources of one kind. It may be called more than once, on any host, and for a
 * resource that was recorded but never created: one that is absent counts as removed.
 */
@FunctionalInterface
public interface Reclaimer {
  /** Returns when the resource is gone. If it throws, the resource is reported and tried again. */
  void reclaim(Resource resource) throws Exception;

  /**
   * Frees what is costly in a {@link Lifetime#DEPLOYMENT} resource, and keeps its definition.
   * Called when the submission is deactivated. By default it does nothing.
   */
  default void stop(Resource resource) throws Exception {}

  /**
   * Lists the resources of this kind that exist and carry the installation's label, under the names
   * that they were owned by. Maintenance removes those that the journal does not know; what follows
   * an {@code @} in a name is taken for a place, which hosts may spell differently, and is not
   * compared. It must throw rather than list anything in doubt. By default it lists none.
   */
  default List<Resource> existing(Installation installation) throws Exception {
    return List.of();
  }
}
