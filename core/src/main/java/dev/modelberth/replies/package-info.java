/**
 * Checks that a model gives replies that users can use. Start at {@link
 * dev.modelberth.replies.ReplyCheck}.
 */
@NullMarked
package dev.modelberth.replies;

import org.jspecify.annotations.NullMarked;
