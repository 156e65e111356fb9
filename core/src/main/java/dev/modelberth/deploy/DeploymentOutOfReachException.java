package dev.modelberth.deploy;

/** A deployment is somewhere that this deployer can't act on. It may well be running. */
public final class DeploymentOutOfReachException extends RuntimeException {
  /** Creates the exception. */
  public DeploymentOutOfReachException(String message) {
    super(message);
  }
}
