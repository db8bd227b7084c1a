-- Punctual's tables for cluster scope on MySQL and MariaDB, format 2. The same script serves a new installation and an upgrade,
-- and is safe to run again. Times are nanoseconds since 1970, so no time zone can bend them.

-- One row a task or key, in db-scheduler's layout. task_name is the cluster, and task_instance is <task> or <method>/<key>.
-- last_success is since when a key has owed a success, or negated when it finished.
-- last_failure is when a key last failed, lost a fire or was stuck, and the highest number while that lasts or it is paused.
-- The columns from lane to has_old_row are Punctual's.
create table if not exists punctual_schedules (
    task_name            varchar(200) not null,
    task_instance        varchar(500) character set ascii collate ascii_bin not null,
    lane                 bigint not null,
    declaration          bigint not null,
    trouble              int not null,
    has_old_row          boolean not null,
    execution_time       bigint not null,
    picked               boolean not null,
    picked_by            varchar(50),
    last_success         bigint,
    last_failure         bigint,
    consecutive_failures int,
    last_heartbeat       bigint,
    version              bigint not null,
    task_data            mediumtext character set ascii collate ascii_bin not null,
    primary key (task_name, task_instance),
    index punctual_ix_due (lane, picked, execution_time),
    index punctual_ix_claimed (last_heartbeat),
    index punctual_ix_silent (lane, last_success),
    index punctual_ix_setback (lane, last_failure),
    index punctual_ix_trouble (lane, trouble, task_instance)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- Puts, removes and actions that wait to be applied to a row. Your transactions insert here, and touch nothing else.
create table if not exists punctual_commands (
    id      bigint not null auto_increment,
    lane    bigint not null,
    task    varchar(500) character set ascii collate ascii_bin not null,
    command mediumtext character set ascii collate ascii_bin not null,
    primary key (id),
    index punctual_ix_commands (lane, task)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- The runs, misses, actions and errors that a task's row no longer carries, several to a row.
-- A folded row holds the history and the latest records of all lines up to its last. The others stay for as long
-- as one of their runs is to be kept, which stored_at and the two counts tell.
create table if not exists punctual_run_log (
    log_id     bigint not null,
    last_line  bigint not null,
    stored_at  bigint not null,
    successes  smallint not null,
    other_runs smallint not null,
    folded     boolean not null,
    log_text   mediumtext character set ascii collate ascii_bin not null,
    primary key (log_id, last_line, folded)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- One row a live replica: a digest of each task that it declares, the names of those that it runs, and since when it has.
create table if not exists punctual_members (
    cluster_name varchar(200) not null,
    replica      varchar(50) not null,
    since        bigint not null,
    last_seen    bigint not null,
    draining     boolean not null,
    declarations mediumtext character set ascii collate ascii_bin not null,
    runs         mediumtext character set ascii collate ascii_bin not null,
    primary key (cluster_name, replica)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- One row a cluster that has paused many tasks at once: everything, a group, or a method's keys.
create table if not exists punctual_pauses (
    cluster_name varchar(200) not null,
    revision     bigint not null,
    pauses       mediumtext character set ascii collate ascii_bin not null,
    primary key (cluster_name)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- The places of each group, named #1 and so on, and under its own name each task that waits for one.
-- A place is held for as long as its holder's row has the claim with this version.
create table if not exists punctual_places (
    group_id bigint not null,
    place    varchar(500) character set ascii collate ascii_bin not null,
    holder   varchar(500) character set ascii collate ascii_bin not null,
    claim    bigint not null,
    since    bigint not null,
    renewed  bigint not null,
    primary key (group_id, place)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

-- Last, so that a version stands only beside a complete schema.
create table if not exists punctual_version (
    version int not null,
    primary key (version)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;

insert ignore into punctual_version (version) values (2);
