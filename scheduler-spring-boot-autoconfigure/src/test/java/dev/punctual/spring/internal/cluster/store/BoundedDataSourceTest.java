package dev.punctual.spring.internal.cluster.store;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.inOrder;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.mockito.InOrder;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class BoundedDataSourceTest {

    @Test
    void aConnectionGoesBackToItsPoolAsItCame() throws SQLException {
        Connection pooled = mock(Connection.class);
        when(pooled.getNetworkTimeout()).thenReturn(77);
        when(pooled.getAutoCommit()).thenReturn(false, true);

        new BoundedDataSource(new SingleConnectionDataSource(pooled, false), Dialect.POSTGRESQL, 10)
                .getConnection()
                .close();

        InOrder order = inOrder(pooled);
        order.verify(pooled).setNetworkTimeout(any(), eq(13_000));
        order.verify(pooled).setAutoCommit(true);
        order.verify(pooled).setNetworkTimeout(any(), eq(77));
        order.verify(pooled).setAutoCommit(false);
        order.verify(pooled).close();
    }
}
