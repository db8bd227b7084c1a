# Every task runs once a fire across the replicas that share the database. sample-app/two-replicas starts two.
scheduling:
  defaults:
    scope: cluster
  cluster:
    initialize-schema: always

spring:
  autoconfigure:
    exclude: ""
  datasource:
    # Stands in for a database server: the first replica opens the file, and serves it to the others.
    # H2 takes its limit on a server that freezes from the URL alone.
    url: jdbc:h2:./sample-app/target/cluster;AUTO_SERVER=TRUE;WRITE_DELAY=0;NETWORK_TIMEOUT=10000
