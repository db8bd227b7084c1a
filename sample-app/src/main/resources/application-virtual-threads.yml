# Gives each run a virtual thread. Needs Java 21 or later.
scheduling:
  pool:
    virtual-threads: true
