# Interrupts the report before the heartbeat's next fire. The price is that no report gets finished.
scheduling:
  tasks:
    report.build:
      timeout: 500ms
