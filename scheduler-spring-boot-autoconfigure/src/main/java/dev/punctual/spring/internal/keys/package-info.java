/** What the keys of a method are in either scope: the contract that the node and the cluster both fulfil. */
@NullMarked
package dev.punctual.spring.internal.keys;

import org.jspecify.annotations.NullMarked;
