/**
 * Turns a {@link dev.modelberth.format.Conversation} into the prompt that a model reads, within a
 * budget of that model's own tokens. Start at {@link dev.modelberth.format.PromptFormatter}.
 */
@NullMarked
package dev.modelberth.format;

import org.jspecify.annotations.NullMarked;
