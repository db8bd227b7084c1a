# Adds a second thread once a due task has waited, and retires it when it is idle.
scheduling:
  pool:
    max-size: 2
    keep-alive: 5s
