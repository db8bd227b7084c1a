package dev.punctual.architecture;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.Timer;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The layers of both libraries, checked here because the starter is where they meet. */
class ArchitectureTest {

    private static final String QUEUE = "dev.punctual.internal.queue..";
    private static final String POOL = "dev.punctual.internal.pool..";
    private static final String RULES = "dev.punctual.internal.rules..";
    private static final String ENGINE = "dev.punctual.internal.engine..";
    private static final String FORECAST = "dev.punctual.internal.forecast..";
    private static final String SPRING = "dev.punctual.spring..";
    private static final String INTERNAL = "dev.punctual..internal..";
    private static final String[] ADAPTER = {
        "dev.punctual.spring.internal.registration..",
        "dev.punctual.spring.internal.config..",
        "dev.punctual.spring.internal.cron.."
    };
    private static final String[] VIEWS = {
        "dev.punctual.spring.internal.metrics..", "dev.punctual.spring.internal.actuator.."
    };

    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/"))
            .importPackages("dev.punctual");

    @ParameterizedTest
    @ValueSource(strings = {QUEUE, RULES})
    void aPureLayerKnowsNoThread(String layer) {
        noClasses()
                .that()
                .resideInAPackage(layer)
                .should()
                .dependOnClassesThat(assignableTo(Thread.class)
                        .or(assignableTo(ThreadFactory.class))
                        .or(assignableTo(Executor.class))
                        .or(resideInAnyPackage("java.util.concurrent.locks", POOL)))
                .check(MAIN);
    }

    @ParameterizedTest
    @ValueSource(strings = {QUEUE, RULES})
    void aPureLayerKnowsNoClock(String layer) {
        noClasses()
                .that()
                .resideInAPackage(layer)
                .should()
                .dependOnClassesThat()
                .areAssignableTo(InstantSource.class)
                .orShould()
                .dependOnClassesThat()
                .haveSimpleNameEndingWith("Timebase")
                .orShould()
                .accessTargetWhere(DescribedPredicate.describe("it reads the time", ArchitectureTest::readsTheTime))
                .check(MAIN);
    }

    @Test
    void theQueueThePoolAndTheRulesKnowNoLayerBuiltOnThem() {
        forbid(QUEUE, POOL, RULES, ENGINE, FORECAST);
        forbid(POOL, RULES, ENGINE, FORECAST);
        forbid(RULES, ENGINE, FORECAST);
    }

    @Test
    void theCoreNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideOutsideOfPackage(SPRING)
                .should()
                .onlyDependOnClassesThat(
                        resideInAnyPackage("java..", "org.jspecify..", "dev.punctual", "dev.punctual.internal.."))
                .check(MAIN);
    }

    @Test
    void eachLayerKnowsOnlyThoseBelowIt() {
        forbid(ENGINE, FORECAST, SPRING);
        for (String adapter : ADAPTER) {
            forbid(adapter, VIEWS);
        }
        forbid("dev.punctual.spring.internal.cluster..", VIEWS);
        forbid(
                "dev.punctual.spring.internal.cluster..",
                "dev.punctual.spring.internal.keyed..",
                "dev.punctual.spring.internal.control..");
        forbid("dev.punctual.spring.internal.cluster.store..", "dev.punctual.spring.internal.cluster.claim..");
    }

    @ParameterizedTest
    @ValueSource(strings = {"dev.punctual.internal.(**)", "dev.punctual.spring.internal.(**)"})
    void noPackagesFormACycle(String packages) {
        slices().matching(packages).should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void onlyTheClustersStoreAndClaimsKnowDbScheduler() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..cluster.store", "..cluster.claim")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.github.kagkarlsson..")
                .check(MAIN);
    }

    /** db-scheduler polls, claims, renews and finds dead claims. Only its builder makes it, and nothing reaches inside. */
    @Test
    void dbSchedulerIsUsedThroughItsBuilder() {
        String scheduler = "com.github.kagkarlsson.scheduler.Scheduler";
        noClasses()
                .should()
                .beAssignableTo(scheduler)
                .orShould()
                .beAssignableTo(scheduler + "Builder")
                .orShould()
                .callConstructorWhere(DescribedPredicate.describe(
                        "it makes a Scheduler",
                        call -> call.getTargetOwner().getName().equals(scheduler)))
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching(
                        "com\\.github\\.kagkarlsson\\.(jdbc\\..*|.*(Repository|PollStrategy|Candidates|Queries).*)")
                .check(MAIN);
    }

    @Test
    void onlyAScheduleAndItsStoredFormsAskWhatKindItIs() {
        noClasses()
                .that()
                .haveNameNotMatching(".*\\.rules\\.(Recurrence|Schedule|DatedFires|StateCodec)(\\$.*)?")
                .and()
                .resideOutsideOfPackage("dev.punctual.internal.migration")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.rules\\.Recurrence(\\$.*)?")
                .check(MAIN);
    }

    @Test
    void noTwoTypesShareASimpleName() {
        Set<String> seen = new HashSet<>();
        List<String> twice = MAIN.stream()
                .filter(JavaClass::isTopLevelClass)
                .map(JavaClass::getSimpleName)
                .filter(name -> !seen.add(name) && !name.equals("package-info"))
                .toList();
        assertEquals(List.of(), twice);
    }

    @Test
    void noTimerOfTheJdkDoesOurWork() {
        noClasses()
                .should()
                .dependOnClassesThat(belongToAnyOf(ScheduledThreadPoolExecutor.class, DelayQueue.class, Timer.class))
                .orShould()
                .accessTargetWhere(DescribedPredicate.describe(
                        "it makes a scheduled executor",
                        access -> access.getTargetOwner().isEquivalentTo(Executors.class)
                                && access.getName().contains("Scheduled")))
                .check(MAIN);
    }

    @Test
    void noJacksonTypeTiesTheJarToOneBootLine() {
        forbid("dev.punctual..", "com.fasterxml.jackson..", "tools.jackson..");
    }

    @Test
    void thePublicApiShowsNoInternalType() {
        classes()
                .that()
                .resideOutsideOfPackage(INTERNAL)
                .and(DescribedPredicate.describe("users can see", ArchitectureTest::isVisible))
                .should(new ArchCondition<>("name no internal type in a signature") {
                    @Override
                    public void check(JavaClass type, ConditionEvents events) {
                        typesInSignaturesOf(type)
                                .filter(resideInAPackage(INTERNAL))
                                .map(internal -> type.getName() + " shows " + internal.getName())
                                .forEach(message -> events.add(SimpleConditionEvent.violated(type, message)));
                    }
                })
                .check(MAIN);
    }

    private static void forbid(String layer, String... others) {
        noClasses()
                .that()
                .resideInAPackage(layer)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(others)
                .check(MAIN);
    }

    private static boolean readsTheTime(JavaAccess<?> access) {
        return access.getTargetOwner().getPackageName().startsWith("java.")
                && Set.of("now", "nanoTime", "currentTimeMillis").contains(access.getName());
    }

    private static Stream<JavaClass> typesInSignaturesOf(JavaClass type) {
        Stream<JavaClass> ofSupertypes = Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                .map(JavaType::getAllInvolvedRawTypes)
                .flatMap(Set::stream);
        Stream<JavaClass> ofMembers = type.getMembers().stream()
                .filter(ArchitectureTest::isPublished)
                .map(JavaMember::getAllInvolvedRawTypes)
                .flatMap(Set::stream);
        return Stream.concat(ofSupertypes, ofMembers);
    }

    private static boolean isVisible(JavaClass type) {
        return isPublished(type)
                && type.getEnclosingClass().map(ArchitectureTest::isVisible).orElse(true);
    }

    private static boolean isPublished(HasModifiers element) {
        Set<JavaModifier> modifiers = element.getModifiers();
        return modifiers.contains(JavaModifier.PUBLIC) || modifiers.contains(JavaModifier.PROTECTED);
    }
}
