-- Punctual's tables for keyed schedules in cluster scope on MySQL and MariaDB, keyed format version 1. Safe to run again.
-- Apply schema-mysql.sql as well. Times are in UTC.

-- One row a key, in the layout of punctual_tasks. task_name is <cluster>/<method> and task_instance is <method>.<key>.
-- The columns from silent_since to locked_out repeat parts of task_data, for sorting and for totals.
create table if not exists punctual_keyed_tasks (
    task_name            varchar(401) not null,
    task_instance        varchar(401) character set ascii collate ascii_bin not null,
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
    silent_since         bigint not null,
    trouble_rank         bigint not null,
    last_run             bigint not null,
    fires_started        bigint not null,
    fires_skipped        bigint not null,
    missed_starved       bigint not null,
    missed_overrun       bigint not null,
    missed_stalled       bigint not null,
    missed_downtime      bigint not null,
    missed_lower_bound   bigint not null,
    manual_runs          bigint not null,
    retries              bigint not null,
    locked_out           bigint not null,
    task_data            mediumblob not null,
    primary key (task_name, task_instance),
    index punctual_keyed_due (task_name, execution_time),
    index punctual_keyed_silent (task_name, silent_since),
    index punctual_keyed_trouble (task_name, trouble_rank, task_instance),
    index punctual_keyed_last_run (task_name, last_run)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_keyed_format (
    version int not null primary key
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

insert ignore into punctual_keyed_format (version) values (1);
