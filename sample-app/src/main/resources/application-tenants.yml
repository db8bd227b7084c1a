# Each tenant has its own schedule. Add the profile "state" or "cluster", and the schedules outlive a restart.
#
#   curl -X PUT 127.0.0.1:8080/tenants/acme/digest -d 'cron=*/10 * * * * *' -d zone=Europe/Berlin
#   curl 127.0.0.1:8080/actuator/scheduling/digest.acme
#   curl -X DELETE 127.0.0.1:8080/tenants/acme/digest
scheduling:
  # The digests have a pool of their own, so the slow report does not delay them.
  pools:
    digests:
      size: 2
  tasks:
    digest:
      pool: digests
