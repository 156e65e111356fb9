package dev.modelberth.store;

/**
 * One file of an artifact.
 *
 * @param name its path inside the artifact, with {@code /} between folders
 * @param size in bytes
 * @param sha256 in lower-case hex
 */
public record ArtifactFile(String name, long size, String sha256) {
  /** Refuses a name that could leave the artifact's folder. */
  public ArtifactFile {
    Keys.requireFileName(name);
  }
}
