spring:
  application:
    name: consumer
  main:
    banner-mode: off

server:
  address: 127.0.0.1

management:
  endpoints:
    web:
      exposure:
        include: "*"
  endpoint:
    health:
      show-details: always
