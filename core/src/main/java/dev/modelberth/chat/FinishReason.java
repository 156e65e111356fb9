package dev.modelberth.chat;

/** Why a reply ended. Later releases may add more. */
public enum FinishReason {
  /** The model ended its turn. */
  END_OF_TURN,
  /** It wrote a stop word that is not a control token. */
  STOP_WORD,
  /** It reached the limit on output tokens, so the text may end mid-sentence. */
  LENGTH,
  /** It spent the whole limit on reasoning, so there is no text. */
  LENGTH_WHILE_THINKING
}
