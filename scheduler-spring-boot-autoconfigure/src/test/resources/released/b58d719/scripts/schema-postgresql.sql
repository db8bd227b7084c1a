-- Punctual's tables for cluster scope on PostgreSQL, format version 1. Safe to run again.

-- One row a task, in db-scheduler's layout: task_name holds the cluster's name and task_instance the task's.
-- Punctual adds revision and declaration. A row is rewritten at each fire: with room on its page, no compression and
-- task_data last, PostgreSQL logs less of it.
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
    task_data            bytea not null,
    primary key (task_name, task_instance)
) with (fillfactor = 50, toast_tuple_target = 8160);

create index if not exists punctual_tasks_due on punctual_tasks (task_name, execution_time);

-- One row a live replica, with a digest of each task that it declares.
create table if not exists punctual_replicas (
    cluster_name varchar(200) not null,
    replica      varchar(50) not null,
    last_seen    timestamp with time zone not null,
    declarations bytea not null,
    primary key (cluster_name, replica)
);

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_format (
    version int not null primary key
);

insert into punctual_format (version) values (1) on conflict do nothing;
