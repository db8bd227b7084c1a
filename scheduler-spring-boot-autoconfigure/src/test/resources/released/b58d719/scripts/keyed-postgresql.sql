-- Punctual's tables for keyed schedules in cluster scope on PostgreSQL, keyed format version 1. Safe to run again.
-- Apply schema-postgresql.sql as well.

-- One row a key, in the layout of punctual_tasks. task_name is <cluster>/<method> and task_instance is <method>.<key>.
-- The columns from silent_since to locked_out repeat parts of task_data, for sorting and for totals.
create table if not exists punctual_keyed_tasks (
    task_name            varchar(401) collate "C" not null,
    task_instance        varchar(401) collate "C" not null,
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
    task_data            bytea not null,
    primary key (task_name, task_instance)
) with (fillfactor = 80);

create index if not exists punctual_keyed_due on punctual_keyed_tasks (task_name, execution_time);
create index if not exists punctual_keyed_silent on punctual_keyed_tasks (task_name, silent_since);
create index if not exists punctual_keyed_trouble on punctual_keyed_tasks (task_name, trouble_rank, task_instance);
create index if not exists punctual_keyed_last_run on punctual_keyed_tasks (task_name, last_run);

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_keyed_format (
    version int not null primary key
);

insert into punctual_keyed_format (version) values (1) on conflict do nothing;
