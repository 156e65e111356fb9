/** Replies from deployed models: best of N, streaming, deadlines and blends. */
@NullMarked
package dev.modelberth.chat;

import org.jspecify.annotations.NullMarked;
