-- Punctual's tables for cluster scope on H2, format version 1. Safe to run again.

-- One row a task, in db-scheduler's layout: task_name holds the cluster's name and task_instance the task's.
-- Punctual adds revision and declaration.
create table if not exists punctual_tasks (
    task_name            varchar(200) not null,
    task_instance        varchar(500) not null,
    execution_time       timestamp with time zone not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_success         timestamp with time zone,
    last_failure         timestamp with time zone,
    consecutive_failures int,
    last_heartbeat       timestamp with time zone,
    version              bigint not null,
    revision             bigint not null,
    declaration          bigint not null,
    task_data            varbinary not null,
    primary key (task_name, task_instance)
);

create index if not exists punctual_tasks_due on punctual_tasks (task_name, execution_time);

-- One row a live replica, with a digest of each task that it declares.
create table if not exists punctual_replicas (
    cluster_name varchar(200) not null,
    replica      varchar(50) not null,
    last_seen    timestamp with time zone not null,
    declarations varbinary not null,
    primary key (cluster_name, replica)
);

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_format (
    version int not null primary key
);

merge into punctual_format (version) key (version) values (1);
