-- Punctual's table for the history of cluster tasks on MySQL and MariaDB, history format 1. Optional, and safe to run again.

-- One row a task, written at most once a minute. What has happened since is in the task's row in punctual_tasks.
create table if not exists punctual_history (
    cluster_name  varchar(200) not null,
    task          varchar(500) not null,
    task_revision bigint not null,
    latest_since  bigint not null,
    latest        mediumblob not null,
    earlier       mediumblob not null,
    primary key (cluster_name, task)
) engine = InnoDB, character set utf8mb4 collate utf8mb4_bin;
