global:
  scrape_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: seamwatch
    # List every replica. Behind a load balancer, their counters would be taken for one another's.
    static_configs:
      - targets: ["127.0.0.1:7327"]
