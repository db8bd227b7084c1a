package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.Replicas.control;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.zaxxer.hikari.HikariDataSource;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.spring.TaskStatus;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalApplicationListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequest;

/** Puts and actions inside the application's own transactions. */
class ApplicationTransactionsTest extends DatabaseContract {

    @Test
    void putsFromATransactionalListenerNeedNoSecondConnectionOfThePool() {
        Node node = start(pool(2));
        CyclicBarrier poolIsEmpty = new CyclicBarrier(2);

        node.context().addApplicationListener(TransactionalApplicationListener.<Integer>forPayload(order -> {
            await(poolIsEmpty);
            schedules(node).putOnce("report", "order-" + order, Instant.now());
        }));

        Replicas.together(IntStream.range(0, 20)
                .mapToObj(order -> () -> transaction(node)
                        .executeWithoutResult(status -> node.context().publishEvent(order))));

        until(() -> runs.size() == 20);
    }

    @Test
    void aPutAfterACommitIsStoredWithAutoCommitOff() {
        HikariDataSource pool = pool(3);
        pool.setAutoCommit(false);
        Node node = start(pool);

        transaction(node)
                .executeWithoutResult(
                        status -> afterCommit(() -> schedules(node).putCron("report", "a", YEARLY, "UTC")));

        assertThat(node.engine().task("report.a")).isPresent();
    }

    @Test
    void aRunThatOutlastsAHeartbeatAndThenPutsOrRemovesItsOwnKeyCommitsUnderEachIsolationLevel() {
        HikariDataSource pool = pool(8);
        Node node = start(pool, "scheduling.pool.size=8");
        jdbc().execute("create table invoices (name varchar(20))");
        body = key -> {
            TransactionTemplate transaction = transaction(node);
            transaction.setIsolationLevel(Integer.parseInt(key.substring(key.length() - 1)));
            transaction.executeWithoutResult(status -> {
                new JdbcTemplate(pool).update("insert into invoices values (?)", key);
                String heartbeat =
                        "select last_heartbeat from punctual_schedules where task_instance = 'report/" + key + "'";
                Long first = jdbc().queryForObject(heartbeat, Long.class);
                until(() -> !first.equals(jdbc().queryForObject(heartbeat, Long.class)));
                if (key.startsWith("put")) {
                    schedules(node).putCron("report", key, YEARLY, "UTC");
                } else {
                    schedules(node).remove("report", key);
                }
            });
        };
        List<String> keys = Stream.of(
                        Connection.TRANSACTION_READ_UNCOMMITTED,
                        Connection.TRANSACTION_READ_COMMITTED,
                        Connection.TRANSACTION_REPEATABLE_READ,
                        Connection.TRANSACTION_SERIALIZABLE)
                .flatMap(level -> Stream.of("put" + level, "remove" + level))
                .toList();

        keys.forEach(key -> schedules(node).putOnce("report", key, Instant.now()));

        eventually(() -> assertThat(jdbc().queryForList("select name from invoices", String.class))
                .containsExactlyInAnyOrderElementsOf(keys));
        eventually(() -> assertThat(method(node).keys("", false, 0, 9).keys())
                .hasSize(4)
                .allSatisfy(key -> assertThat(key.snapshot().schedule()).hasToString("cron " + YEARLY + " UTC")));
    }

    @Test
    void aTransactionSeesItsOwnPutsAndAnActionOnOneJoinsIt() {
        Node node = start(pool(2));
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        node.engine().onEvent((name, entry) -> heard.add(entry));

        for (boolean commits : List.of(false, true)) {
            transaction(node).executeWithoutResult(status -> {
                schedules(node).putCron("report", "a", YEARLY, "UTC");
                assertThat(control(node).status("report.a").state()).isEqualTo(TaskStatus.State.SCHEDULED);
                control(node).pause("report.a");
                assertThat(control(node).status("report.a").state()).isEqualTo(TaskStatus.State.PAUSED);
                assertThat(heard).isEmpty();
                if (!commits) {
                    status.setRollbackOnly();
                }
            });
            assertThat(control(node).find("report.a").map(TaskStatus::state))
                    .isEqualTo(commits ? Optional.of(TaskStatus.State.PAUSED) : Optional.empty());
        }

        eventually(() -> assertThat(heard).singleElement().isInstanceOf(LogEntry.Steered.class));
    }

    @Test
    void aPutThatFailsOrIsPastTheTimeoutIsThrownAndRollsTheTransactionBack() {
        HikariDataSource pool = pool(2);
        Node node = start(pool);
        jdbc().execute("create table invoices (id int)");
        jdbc().execute("alter table punctual_commands add constraint refused_"
                + UUID.randomUUID().toString().substring(0, 8) + " check (task <> 'report/refused')");

        assertThatExceptionOfType(DataAccessException.class)
                .isThrownBy(() -> transaction(node).executeWithoutResult(status -> {
                    new JdbcTemplate(pool).update("insert into invoices values (1)");
                    schedules(node).putOnce("report", "refused", Instant.now());
                }));
        assertThatExceptionOfType(QueryTimeoutException.class)
                .isThrownBy(() -> transaction(node).executeWithoutResult(status -> {
                    new JdbcTemplate(pool).update("insert into invoices values (2)");
                    ((ConnectionHolder) TransactionSynchronizationManager.getResource(pool)).setTimeoutInMillis(-1);
                    schedules(node).putOnce("report", "late", Instant.now());
                }));

        assertThat(jdbc().queryForList("select id from invoices")).isEmpty();
        assertThat(method(node).keys("", false, 0, 9).keys()).isEmpty();
    }

    @Test
    void aPutInANestedTransactionThatRollsBackIsDropped() {
        Node node = start(pool(2));
        TransactionTemplate nested = transaction(node);
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        transaction(node).executeWithoutResult(outer -> {
            schedules(node).putCron("report", "kept", YEARLY, "UTC");
            nested.executeWithoutResult(inner -> {
                schedules(node).putCron("report", "dropped", YEARLY, "UTC");
                inner.setRollbackOnly();
            });
        });

        assertThat(method(node).keys("", false, 0, 9).keys())
                .extracting(ManagedTask::name)
                .containsExactly("report.kept");
    }

    @Test
    void underJpaWithOpenInViewAndATenantsSchemaPutsFollowTheTransactionToOurTables() {
        HikariDataSource pool = pool(1);
        Node node = start(pool);
        String tenant = "tenant_" + UUID.randomUUID().toString().substring(0, 8);
        jdbc().execute("create schema " + tenant);
        try (EntityManagerFactory jpa = jpaOn(pool)) {
            EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(jpa);
            TransactionTemplate transaction = new TransactionTemplate(new JpaTransactionManager(jpa));
            OpenEntityManagerInViewInterceptor view = new OpenEntityManagerInViewInterceptor();
            view.setEntityManagerFactory(jpa);
            WebRequest request = new ServletWebRequest(new MockHttpServletRequest());

            view.preHandle(request);
            for (String key : List.of("rolledBack", "committed")) {
                transaction.executeWithoutResult(status -> {
                    entities.createNativeQuery((url.contains(":h2:")
                                            ? "set schema "
                                            : url.contains("postgresql") ? "set search_path = " : "use ")
                                    + tenant)
                            .executeUpdate();
                    schedules(node).putOnce("report", key, Instant.now());
                    if (key.equals("rolledBack")) {
                        status.setRollbackOnly();
                    }
                });
            }
            // The view holds the pool's only connection.
            assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isOne();
            schedules(node).putOnce("report", "inTheView", Instant.now());
            until(() -> runs.size() >= 2);
            view.afterCompletion(request, null);
        }

        assertThat(runs).containsExactlyInAnyOrder("committed", "inTheView");
    }

    private static EntityManagerFactory jpaOn(DataSource pool) {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(pool);
        factory.setManagedTypes(PersistenceManagedTypes.of());
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.afterPropertiesSet();
        return factory.getObject();
    }

    private static void afterCommit(Runnable step) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                step.run();
            }
        });
    }

    private static void await(CyclicBarrier barrier) {
        try {
            barrier.await(30, TimeUnit.SECONDS);
        } catch (InterruptedException | BrokenBarrierException | TimeoutException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Test
    void aNestedTransactionThatRollsBackJustBeforeTheCommitTakesBackOnlyItsOwnPuts() {
        Node node = start(pool(2));
        TransactionTemplate nested = transaction(node);
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        node.context()
                .addApplicationListener(TransactionalApplicationListener.<String>forPayload(
                        TransactionPhase.BEFORE_COMMIT,
                        key -> nested.executeWithoutResult(inner -> {
                            schedules(node).putCron("report", key, YEARLY, "UTC");
                            if (key.equals("dropped")) {
                                inner.setRollbackOnly();
                            }
                        })));

        transaction(node).executeWithoutResult(outer -> {
            schedules(node).putCron("report", "kept", YEARLY, "UTC");
            node.context().publishEvent("dropped");
            node.context().publishEvent("later");
        });

        assertThat(method(node).keys("", false, 0, 9).keys())
                .extracting(ManagedTask::name)
                .containsExactly("report.kept", "report.later");
    }

    @Test
    void aFirstPutThatFailsJustBeforeTheCommitIsThrown() {
        Node node = start(pool(2));
        jdbc().execute("alter table punctual_commands add constraint refused_"
                + UUID.randomUUID().toString().substring(0, 8) + " check (task <> 'report/refused')");
        node.context()
                .addApplicationListener(TransactionalApplicationListener.<String>forPayload(
                        TransactionPhase.BEFORE_COMMIT, key -> schedules(node).putCron("report", key, YEARLY, "UTC")));

        assertThatExceptionOfType(DataAccessException.class)
                .isThrownBy(() -> transaction(node)
                        .executeWithoutResult(status -> node.context().publishEvent("refused")));
    }
}
