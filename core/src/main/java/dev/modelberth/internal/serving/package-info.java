/** What a host holds to talk to its models: chats, blends, rewards and tokenizers. Not API. */
@NullMarked
package dev.modelberth.internal.serving;

import org.jspecify.annotations.NullMarked;
