/** A submission as one document of fields and a pipeline log, in Chaiverse's text form or JSON. */
@NullMarked
package dev.modelberth.record;

import org.jspecify.annotations.NullMarked;
