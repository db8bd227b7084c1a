# Moves the report to a thread of its own, so the pool's one thread stays free.
scheduling:
  tasks:
    report.build:
      dedicated-thread: true
