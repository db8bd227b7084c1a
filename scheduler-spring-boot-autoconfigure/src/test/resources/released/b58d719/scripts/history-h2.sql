-- Punctual's table for the history of cluster tasks on H2, history format 1. Optional, and safe to run again.

-- One row a task, written at most once a minute. What has happened since is in the task's row in punctual_tasks.
create table if not exists punctual_history (
    cluster_name  varchar(200) not null,
    task          varchar(500) not null,
    task_revision bigint not null,
    latest_since  bigint not null,
    latest        varbinary not null,
    earlier       varbinary not null,
    primary key (cluster_name, task)
);
