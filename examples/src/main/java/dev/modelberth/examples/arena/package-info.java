/** An example host: a web application with a leaderboard, submission pages and a blind chat. */
@NullMarked
package dev.modelberth.examples.arena;

import org.jspecify.annotations.NullMarked;
