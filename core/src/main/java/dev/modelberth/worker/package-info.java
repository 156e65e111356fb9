/** The program that runs in the pods of an upload Job. */
@NullMarked
package dev.modelberth.worker;

import org.jspecify.annotations.NullMarked;
