package dev.punctual.spring.internal.cluster.store;

import dev.punctual.spring.internal.config.InvalidSettingException;
import org.springframework.core.NestedExceptionUtils;

/** Says what cluster scope lacks. That stops start-up, since the alternative is to run the task on every replica. */
public final class ClusterSetupErrors {

    private ClusterSetupErrors() {}

    public static InvalidSettingException because(String reason, String fix) {
        return new InvalidSettingException("A task has cluster scope, but " + reason + ".", fix);
    }

    public static InvalidSettingException because(String reason, Exception cause, String fix) {
        InvalidSettingException refusal =
                because(reason + " (" + NestedExceptionUtils.getMostSpecificCause(cause) + ")", fix);
        refusal.initCause(cause);
        return refusal;
    }
}
