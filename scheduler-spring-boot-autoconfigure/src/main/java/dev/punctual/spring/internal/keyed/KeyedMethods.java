package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.PunctualProperties.StartOn;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.internal.spelling.Spelling;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** One context's keyed methods: finds them, opens their keys in the right scope, and starts those with the context. */
final class KeyedMethods implements SmartInitializingSingleton, SmartApplicationListener {

    private static final String ENVIRONMENT_CHANGED =
            "org.springframework.cloud.context.environment.EnvironmentChangeEvent";

    /** A method whose keys are open. */
    record Opened(Engine engine, MethodKeys keys, Declaration declaration) {}

    private final ConfigurableApplicationContext context;
    private final ConfigurableListableBeanFactory beans;
    private final PunctualProperties properties;
    private final TaskSettingsSource settings;
    private final EngineAccess access;
    private final Supplier<ObservationRegistry> observations;
    private final Map<String, KeyedBeanMethod> found = new ConcurrentSkipListMap<>();

    /** Written under this object's lock. */
    private final Map<String, Opened> opened = new ConcurrentHashMap<>();

    // Written by the thread that starts the context.
    private volatile boolean allFound;
    private volatile boolean started;
    private volatile boolean ready;

    KeyedMethods(
            ConfigurableApplicationContext context,
            PunctualProperties properties,
            TaskSettingsSource settings,
            EngineAccess access) {
        this.context = context;
        this.beans = context.getBeanFactory();
        this.properties = properties;
        this.settings = settings;
        this.access = access;
        // Read now: Micrometer's classes can deadlock if the first runs of a key and of a method initialize them.
        ObservationRegistry none = ObservationRegistry.NOOP;
        this.observations = SingletonSupplier.of(
                () -> beans.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> none));
    }

    /** Returns the method of this name, also while the context is still starting. */
    Opened named(String name) {
        if (!allFound && !found.containsKey(name)) {
            find();
        }
        KeyedBeanMethod method = found.get(name);
        if (method == null) {
            throw new IllegalArgumentException(
                    "No method has @KeyedTask(\"" + Log.oneLine(StringUtils.truncate(name, 200)) + "\")."
                            + Spelling.nearest(name, found.keySet())
                                    .map(near -> " Did you mean '" + near + "'?")
                                    .orElse(""));
        }
        return open(method, access.engine());
    }

    @Override
    public void afterSingletonsInstantiated() {
        find();
        allFound = true;
        found.values().forEach(this::resolve);
        if (!found.isEmpty() && properties.enabled()) {
            // A test on virtual time gets a new engine for each test method.
            // Those in the cluster wait for the refresh, which a training run with no database never reaches.
            access.onEngine(engine -> found.values().stream()
                    .filter(method -> started || resolve(method).settings().scope() != Scope.CLUSTER)
                    .forEach(method -> open(method, engine)));
        }
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return ContextRefreshedEvent.class.isAssignableFrom(type)
                || ApplicationReadyEvent.class.isAssignableFrom(type)
                || type.getName().equals(ENVIRONMENT_CHANGED);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ContextRefreshedEvent refreshed) {
            if (context.equals(refreshed.getApplicationContext())) {
                openAll();
                started = true;
                // Only SpringApplication has runners, which may yet take a setting, and a ready event after them.
                start(context.getBeanNamesForType(ApplicationArguments.class, false, false).length == 0);
            }
        } else if (event instanceof ApplicationReadyEvent application) {
            if (context.equals(application.getApplicationContext())) {
                ready = true;
                if (started) {
                    start(true);
                }
                opened.values().forEach(method -> method.engine().ready());
            }
        } else {
            opened.replaceAll(this::redeclare);
        }
    }

    /** The keys of a method that may have lost a setting to a rename wait until start-up shows whether it has. */
    private void start(boolean startUpIsOver) {
        if (startUpIsOver && properties.enabled() && !opened.isEmpty()) {
            settings.renamedTasks().check();
        }
        opened.forEach((name, method) -> {
            if (startUpIsOver || !settings.renamedTasks().mayHaveLostASetting(name, Schedule.NONE)) {
                startIfOn(method);
            }
        });
    }

    /** With scheduling switched off, only the keys of a cluster are opened, and that to be seen and steered. */
    private void openAll() {
        for (KeyedBeanMethod method : found.values()) {
            if (properties.enabled()
                    || (isInCluster(resolve(method))
                            && beans.getBean(MethodKeys.InCluster.class)
                                    .tryToJoin(() -> open(method, access.engine())))) {
                open(method, access.engine());
            }
        }
    }

    private void startIfOn(Opened method) {
        if (properties.enabled() || isInCluster(method.declaration())) {
            method.keys().start();
        }
    }

    /** A database's clock cannot be advanced, so a test on virtual time is the only replica, and needs no database. */
    private boolean isInCluster(Declaration task) {
        return task.settings().scope() == Scope.CLUSTER
                && beans.getBeanProvider(Timebase.class).getIfAvailable() == null;
    }

    /** In a cluster, a method that is off here is left to the replicas that have it on. */
    private Declaration declarationOf(String name) {
        Declaration task = settings.resolve(name, Schedule.NONE, null, null);
        return isInCluster(task) && !(properties.enabled() && task.settings().enabled())
                ? task.with(task.settings().with("enabled", true)).leftToOthers()
                : task;
    }

    private void find() {
        KeyedBeanMethod.findAll(beans).forEach(method -> found.putIfAbsent(method.name(), method));
    }

    private Opened open(KeyedBeanMethod method, Engine engine) {
        Opened known = opened.get(method.name());
        return known != null && known.engine().equals(engine) ? known : openAnew(method, engine);
    }

    private synchronized Opened openAnew(KeyedBeanMethod method, Engine engine) {
        Opened known = opened.get(method.name());
        if (known != null && known.engine().equals(engine)) {
            return known;
        }
        if (engine.task(method.name()).isPresent()) {
            throw method.refusal("is named '" + method.name() + "', as another task is", "Rename one of them.");
        }
        Declaration task = resolve(method);
        KeyedSpec spec = new KeyedSpec(
                method.name(),
                task,
                properties.startOn() == StartOn.READY && !ready,
                // Wrapped for each run, so that a decorator does not keep the context of whoever made the put.
                key -> attempt -> access.work(() -> method.invoke(key, beans, observations.get()))
                        .run(attempt));
        MethodKeys keys = isInCluster(task)
                ? beans.getBean(MethodKeys.InCluster.class).open(spec)
                : new NodeKeys(
                        spec, engine, beans.getBeanProvider(StateStore.class).getIfAvailable(), properties.enabled());
        engine.adopt(keys);
        Opened made = new Opened(engine, keys, task);
        opened.put(method.name(), made);
        if (started) {
            startIfOn(made);
        }
        return made;
    }

    private Opened redeclare(String name, Opened method) {
        Declaration task;
        try {
            task = declarationOf(name);
        } catch (InvalidSettingException refusal) {
            // A new default can clash with the method's own dates.
            Log.warn(refusal.getMessage() + " The keyed task '" + name + "' keeps its old settings.");
            return method;
        }
        if (task.settings().dedicatedThread()) {
            Log.warn("The keyed task '" + name + "' keeps its old settings, since it cannot have a dedicated thread.");
            return method;
        }
        try {
            method.keys().redeclare(before -> task);
        } catch (IllegalArgumentException refusal) {
            Log.warn("The keyed task '" + name + "' keeps its old settings. " + refusal.getMessage());
            return method;
        }
        return new Opened(method.engine(), method.keys(), task);
    }

    private Declaration resolve(KeyedBeanMethod method) {
        settings.declare(method.name(), method.method());
        Declaration task = declarationOf(method.name());
        String prefix = "scheduling.tasks." + method.name();
        if (task.schedule().hasFires()) {
            throw method.refusal(
                    "has a schedule under " + prefix + ", but each key has its own",
                    "Remove that setting, and call KeyedSchedules.");
        }
        if (task.settings().dedicatedThread()) {
            throw method.refusal(
                    "has dedicated-thread, which would take a thread for each key",
                    "Set " + prefix + ".dedicated-thread=false, and give it a pool.");
        }
        return task;
    }
}
