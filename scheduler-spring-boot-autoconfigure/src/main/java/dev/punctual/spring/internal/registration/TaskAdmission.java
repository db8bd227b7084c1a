package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.OtherScheduler;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Watch;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.spring.internal.config.InvalidSettingException;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.PunctualProperties.StartOn;
import dev.punctual.spring.internal.config.TaskSettingsSource;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import dev.punctual.spring.internal.registration.StartupNotes.Note;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/**
 * Applies one context's settings to each task: whether it runs, where, and on what terms. It refuses what would break
 * the promise of cluster scope, and notes the settings that cannot take effect. Any thread may call this.
 */
public final class TaskAdmission {

    private final PunctualProperties properties;
    private final TaskSettingsSource settings;
    private final ObjectProvider<ClusterScope> cluster;
    private final StartupNotes notes;
    private final TaskNamer namer;
    private final SchedulerBeans schedulers;
    private final LiveDeclarations live = new LiveDeclarations();

    /** The engines with tasks that wait for the application. An engine need not be a bean's, so none is looked up. */
    private final Set<Engine> awaitingReady = ConcurrentHashMap.newKeySet();

    /** Set before the engines are told, and read after one is added, so that no engine is overlooked. */
    private volatile boolean ready;

    public TaskAdmission(
            PunctualProperties properties,
            TaskSettingsSource settings,
            ObjectProvider<ClusterScope> cluster,
            StartupNotes notes,
            TaskNamer namer,
            SchedulerBeans schedulers) {
        this.schedulers = schedulers;
        this.namer = namer;
        this.properties = properties;
        this.settings = settings;
        this.cluster = cluster;
        this.notes = notes;
    }

    ScheduledFuture<?> admit(DeclaredTask declared, Work work, Engine engine) {
        if (isSwitchedOff(declared)) {
            return cancelledFuture(work, engine);
        }
        Declaration task = resolve(declared);
        boolean awaitsReady = wouldAwaitReady(declared) || mayHaveLostASetting(declared, task);
        TaskSpec spec = new TaskSpec(
                declared.name(),
                task,
                awaitsReady,
                declared.source() == Source.LOCKED_METHOD ? new Work.Locked(work) : work);
        if (!task.isLeftToOthers()) {
            checkEarlyReturn(declared, task.settings());
        }
        ScheduledFuture<?> future = task.settings().scope() == Scope.CLUSTER
                ? clusterFor(declared).schedule(spec, engine, declared.source().isMethod())
                : engine.schedule(spec);
        live.add(declared, task, engine, future::isDone);
        if (awaitsReady) {
            holdUntilReady(engine);
        }
        noteIfLocked(declared, task.settings());
        noteIfWoken(declared, task);
        return future;
    }

    /** Says whether a task must not be scheduled at all, on any scheduler. Its settings still count as used. */
    boolean isSwitchedOff(DeclaredTask declared) {
        if (properties.enabled() || declared.source().isCall()) {
            return false;
        }
        return !resolve(declared).isLeftToOthers()
                || cluster.stream().noneMatch(scope -> scope.tryToJoin(() -> showWithoutRunning(declared)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends when the cluster closes.
    private void showWithoutRunning(DeclaredTask declared) {
        admit(declared, attempt -> {}, schedulers.engineAccess().engine());
    }

    /** Names a method that a processor of the application's own has scheduled, and reads its options. */
    String declareUnprocessed(ScheduledMethodRunnable call) {
        Method method = call.getMethod();
        String name =
                TaskNames.derive(TaskNames.ownerFor(method.getDeclaringClass().getName()), method.getName());
        settings.declare(name, method);
        return name;
    }

    TaskSettingsSource settings() {
        return settings;
    }

    boolean isOurs(TaskScheduler scheduler) {
        return schedulers.isOurs(scheduler);
    }

    TaskNamer namer() {
        return namer;
    }

    boolean isEnabled() {
        return properties.enabled();
    }

    /**
     * Says whether a method that is bound for another scheduler may go there.
     *
     * @throws InvalidSettingException if it has cluster scope
     */
    boolean mayBypass(DeclaredTask declared) {
        Declaration task = resolve(declared);
        if (!task.settings().enabled() || task.isLeftToOthers()) {
            return false;
        }
        if (mayHaveLostASetting(declared, task)) {
            // Another scheduler cannot be made to wait for the end of start-up.
            settings.renamedTasks().check(declared.name());
        }
        if (task.settings().scope() == Scope.CLUSTER) {
            throw clusterRefusal(
                    declared,
                    "it runs on a scheduler of the application's own",
                    "Remove that scheduler, or the 'scheduler' attribute or SchedulingConfigurer that chooses it");
        }
        if (!declared.schedule().hasFires()) {
            noteIgnoredSettings(declared, task);
            return false;
        }
        return true;
    }

    /** Arranges for a task that is bound for another scheduler to be accounted for, unless that is switched off. */
    void watch(RegistrationContext registration) {
        Engine engine = watchingEngine();
        if (engine == null) {
            return;
        }
        DeclaredTask declared = registration.declaration();
        OtherScheduler other = schedulers.describe(registration.target());
        Declaration task = resolve(declared);
        checkEarlyReturn(declared, task.settings());
        boolean hasNoPast = properties.state().directory() == null
                && engine.task(declared.name()).isEmpty();
        Consumer<Engine> dropLedger = instead -> {
            if (hasNoPast || !instead.equals(engine)) {
                engine.forget(declared.name());
            }
        };
        registration.watchThrough(dropLedger, (schedule, initialDelay, work, overlaps) -> {
            Watch watch = engine.watch(
                    new TaskSpec(declared.name(), schedule, initialDelay, task.settings(), false, work),
                    other,
                    overlaps);
            // A watched task keeps its schedule whatever is redeclared, so its name can be shared safely.
            live.add(declared, task, engine, () -> true);
            return watch;
        });
    }

    /** A task has gone to another scheduler. */
    void bypassed(DeclaredTask declared) {
        Declaration task = resolve(declared);
        if (watchingEngine() == null) {
            notes.add(Note.BYPASSED, declared.name());
        }
        noteIgnoredSettings(declared, task);
        noteIfWoken(declared, task);
    }

    /** Shows a scheduler in this context's views if it is in nobody's, as one that a configurer has built. */
    void show(SchedulerCore core) {
        schedulers.showIfNoBean(core);
    }

    /** Reads the environment again, and puts what has changed in force. */
    synchronized void reloadSettings() {
        settings.reload(live.asInCode());
        live.redeclare(this::resolve, schedulers::findTask);
    }

    private @Nullable Engine watchingEngine() {
        return properties.watchOtherSchedulers() ? schedulers.watchingEngine() : null;
    }

    /** A configurer's task has been scheduled, here or elsewhere. */
    void registered(DeclaredTask declared, Object task) {
        String shown = declared.isAnonymous() ? task.toString() : declared.name();
        notes.add(Note.WOKEN, shown);
        if (settings.defaults().scope() == Scope.CLUSTER
                && resolve(declared).settings().scope() != Scope.CLUSTER) {
            notes.add(Note.UNNAMED_IN_CLUSTER, shown);
        }
    }

    void applicationIsReady() {
        ready = true;
        awaitingReady.forEach(Engine::ready);
    }

    /** A replica on which everything is off leaves its cluster tasks to the others, and says nothing of whether they are on. */
    private Declaration resolve(DeclaredTask declared) {
        Declaration task = laySettingsOver(declared);
        // A test on virtual time is the only replica, so what it does not run is simply off.
        if (task.settings().scope() != Scope.CLUSTER || schedulers.isOnVirtualTime()) {
            return task;
        }
        if (!task.settings().enabled() && !settings.setsOwn(declared.name(), "enabled")) {
            return task.with(task.settings().with("enabled", true)).leftToOthers();
        }
        return properties.enabled() || declared.source().isCall() ? task : task.leftToOthers();
    }

    private Declaration laySettingsOver(DeclaredTask declared) {
        return declared.source().takesDefaults()
                ? settings.resolve(declared.name(), declared.schedule(), declared.zone(), declared.initialDelay())
                : settings.resolveWithoutDefaults(
                        declared.name(), declared.schedule(), declared.zone(), declared.initialDelay());
    }

    private boolean mayHaveLostASetting(DeclaredTask declared, Declaration task) {
        return !ready
                && declared.source().isMethod()
                && settings.renamedTasks().mayHaveLostASetting(declared.name(), task.schedule());
    }

    private boolean wouldAwaitReady(DeclaredTask declared) {
        return properties.startOn() == StartOn.READY && declared.source().isMethod() && !ready;
    }

    private void holdUntilReady(Engine engine) {
        awaitingReady.add(engine);
        if (ready) {
            engine.ready();
        }
    }

    private void checkEarlyReturn(DeclaredTask declared, TaskSettings inForce) {
        if (!inForce.enabled() || declared.source() != Source.UNFOLLOWED_METHOD) {
            return;
        }
        if (inForce.scope() == Scope.CLUSTER) {
            throw clusterRefusal(
                    declared,
                    "its method is @Async by weaving or behind a frozen proxy, and returns before its work ends",
                    "Remove @Async");
        }
        notes.add(Note.RETURNS_EARLY, declared.name());
    }

    private ClusterScope clusterFor(DeclaredTask declared) {
        return cluster.getIfAvailable(() -> {
            throw clusterRefusal(
                    declared,
                    "no bean is declared as a PunctualTaskScheduler",
                    "Return its scheduler, as that type, from a @Bean method");
        });
    }

    private void noteIgnoredSettings(DeclaredTask declared, Declaration task) {
        TaskSettings set = task.settings();
        boolean needsOurQueue = !set.equals(set.onOtherScheduler())
                || !task.schedule().equals(Crons.under(declared.schedule(), set.dst()))
                || !task.initialDelay().equals(Objects.requireNonNullElse(declared.initialDelay(), Duration.ZERO))
                || wouldAwaitReady(declared);
        if (watchingEngine() != null) {
            if (needsOurQueue) {
                notes.add(Note.NEEDS_OUR_QUEUE, declared.name());
            }
        } else if (needsOurQueue || !set.sources().isEmpty()) {
            notes.add(Note.SETTINGS_IGNORED, declared.name());
        }
    }

    /** A lock knows nothing of fires, so it keeps a late run out only for as long as it is held. */
    private void noteIfLocked(DeclaredTask declared, TaskSettings inForce) {
        if (declared.source() != Source.LOCKED_METHOD || !inForce.enabled()) {
            return;
        }
        boolean dropsLateFires = inForce.misfire() == Misfire.DROP;
        if (inForce.scope() == Scope.CLUSTER) {
            notes.add(dropsLateFires ? Note.LEAVING_SHEDLOCK : Note.LEAVING_SHEDLOCK_UNGUARDED, declared.name());
        } else if (!dropsLateFires
                && inForce.misfire() != null
                && properties.state().directory() != null) {
            notes.add(Note.LOCKED_WITH_STATE, declared.name());
        }
    }

    private void noteIfWoken(DeclaredTask declared, Declaration task) {
        if (declared.source().isMethod()
                && task.settings().enabled()
                && !task.isLeftToOthers()
                && task.schedule().hasFires()) {
            notes.add(Note.WOKEN, declared.name());
        }
    }

    private static InvalidSettingException clusterRefusal(DeclaredTask declared, String cause, String fix) {
        return new InvalidSettingException(
                "Task '" + declared.name() + "' has cluster scope, but " + cause
                        + ", so one run a fire across replicas cannot be promised.",
                fix + ". To run it on every replica, set scheduling.tasks." + declared.name() + ".scope=node.");
    }

    private static ScheduledFuture<?> cancelledFuture(Work work, Engine engine) {
        ScheduledFuture<?> future = engine.schedule(
                new TaskSpec(TaskSpec.ANONYMOUS, Schedule.NONE, Duration.ZERO, TaskSettings.DEFAULTS, false, work));
        future.cancel(false);
        return future;
    }
}
