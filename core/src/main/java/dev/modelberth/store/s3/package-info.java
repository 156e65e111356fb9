/** An artifact store on Amazon S3 or a server that speaks its protocol, such as MinIO. */
@NullMarked
package dev.modelberth.store.s3;

import org.jspecify.annotations.NullMarked;
