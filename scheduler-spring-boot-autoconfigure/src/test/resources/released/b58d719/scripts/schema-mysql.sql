-- Punctual's tables for cluster scope on MySQL and MariaDB, format version 1. Safe to run again.
-- Times are in UTC.

-- One row a task, in db-scheduler's layout: task_name holds the cluster's name and task_instance the task's.
-- Punctual adds revision and declaration.
create table if not exists punctual_tasks (
    task_name            varchar(200) not null,
    task_instance        varchar(500) not null,
    execution_time       datetime(6) not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_success         datetime(6),
    last_failure         datetime(6),
    consecutive_failures int,
    last_heartbeat       datetime(6),
    version              bigint not null,
    revision             bigint not null,
    declaration          bigint not null,
    task_data            mediumblob not null,
    primary key (task_name, task_instance),
    index punctual_tasks_due (task_name, execution_time)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- One row a live replica, with a digest of each task that it declares.
create table if not exists punctual_replicas (
    cluster_name varchar(200) not null,
    replica      varchar(50) not null,
    last_seen    datetime(6) not null,
    declarations mediumblob not null,
    primary key (cluster_name, replica)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_format (
    version int not null primary key
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

insert ignore into punctual_format (version) values (1);
