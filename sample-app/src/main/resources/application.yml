spring:
  application:
    name: sample
  main:
    banner-mode: off
  autoconfigure:
    # Only the profile "cluster" needs a database.
    exclude: org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration

server:
  address: 127.0.0.1

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, prometheus, scheduledtasks, scheduling, schedulingforecast, schedulingui
  endpoint:
    health:
      show-details: always
    # Opens pause, resume, run and reschedule to every caller. Beyond loopback, put them behind a login.
    scheduling:
      access: unrestricted

# The pool has one thread, as in stock Spring. With scheduling.pool.size=2 nothing is missed,
# and the profiles timeout, dedicated-thread, growth and virtual-threads are four other cures.
scheduling:
  # Lets the forecast predict the loss at start-up, before it has measured a run.
  tasks:
    heartbeat.send:
      expected-duration: 50ms
      max-silence: 30s
    report.build:
      expected-duration: 6s
