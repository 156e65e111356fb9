/** The database of runs, submissions and battles, in SQLite or PostgreSQL. */
@NullMarked
package dev.modelberth.registry;

import org.jspecify.annotations.NullMarked;
