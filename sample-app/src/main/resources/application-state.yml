# Counts, pauses and new schedules outlive a restart. Stop the sample for a minute and start it again:
# the report runs once, late, and the other fires of that minute are missed as "downtime".
scheduling:
  state:
    directory: sample-app/target/state
