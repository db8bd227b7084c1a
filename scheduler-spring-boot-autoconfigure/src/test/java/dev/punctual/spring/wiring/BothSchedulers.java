package dev.punctual.spring.wiring;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A test that must pass on Spring's scheduler and on ours alike, which checks the test as well. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(Contexts.class)
@interface BothSchedulers {}
