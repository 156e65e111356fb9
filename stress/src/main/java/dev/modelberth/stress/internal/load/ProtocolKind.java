package dev.modelberth.stress.internal.load;

/** Which route of a server is called. */
public enum ProtocolKind {
  COMPLETIONS,
  CHAT,
  PREDICT
}
