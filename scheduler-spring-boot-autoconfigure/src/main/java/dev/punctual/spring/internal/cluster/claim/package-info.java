/** Cluster scope: db-scheduler decides which replica runs a fire, and the task rules decide when. Not API. */
@NullMarked
package dev.punctual.spring.internal.cluster.claim;

import org.jspecify.annotations.NullMarked;
