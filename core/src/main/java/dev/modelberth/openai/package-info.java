/** Serves chats through OpenAI's API. Start at {@link dev.modelberth.openai.OpenAiHandler}. */
@NullMarked
package dev.modelberth.openai;

import org.jspecify.annotations.NullMarked;
