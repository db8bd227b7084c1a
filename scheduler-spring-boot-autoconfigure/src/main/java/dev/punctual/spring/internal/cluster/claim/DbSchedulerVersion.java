package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/**
 * Refuses a db-scheduler whose builder lacks what we use. This class loads nothing of it.
 */
public final class DbSchedulerVersion {

    public static final String SCHEDULER = "com.github.kagkarlsson.scheduler.Scheduler";
    public static final String POM = "META-INF/maven/com.github.kagkarlsson/db-scheduler/pom.properties";
    public static final String ARTIFACT = "com.github.kagkarlsson:db-scheduler:16.12.0";

    private static final String OLDEST = "16.2.0";
    private static final String NEXT_MAJOR = "17";

    private DbSchedulerVersion() {}

    /** Takes a step that links to db-scheduler. A jar that was repackaged tells no version, and only has to link. */
    public static <T> T requireCompatible(@Nullable ClassLoader loader, Supplier<T> linking) {
        String version = version(loader);
        if (version != null && !isSupported(Version.parse(version))) {
            throw refusal("db-scheduler " + version + " is not supported");
        }
        try {
            return linking.get();
        } catch (IncompatibleClassChangeError | NoClassDefFoundError failure) {
            if (!String.valueOf(failure.getMessage()).contains("kagkarlsson")) {
                throw failure;
            }
            throw refusal("the db-scheduler on the class path does not fit (" + failure + ")");
        }
    }

    private static boolean isSupported(Version version) {
        return version.compareTo(Version.parse(OLDEST)) >= 0 && version.compareTo(Version.parse(NEXT_MAJOR + "-0")) < 0;
    }

    private static RuntimeException refusal(String reason) {
        return ClusterSetupErrors.because(
                reason, "Use a version from " + OLDEST + " to 16.12.0, such as " + ARTIFACT + ".");
    }

    private static @Nullable String version(@Nullable ClassLoader loader) {
        try {
            return PropertiesLoaderUtils.loadProperties(new ClassPathResource(POM, loader))
                    .getProperty("version");
        } catch (IOException repackaged) {
            return null;
        }
    }
}
