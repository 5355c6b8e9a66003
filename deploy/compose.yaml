# seamwatch, Prometheus and Grafana on one machine:
#   docker compose -f deploy/compose.yaml up --build
# seamwatch makes a token for its pages and for agents, which this prints:
#   docker compose -f deploy/compose.yaml exec seamwatch cat .local/state/seamwatch/owner.token
# Metrics need no password and nothing has TLS, so every port is published on loopback alone.
name: seamwatch

services:
  seamwatch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      SEAMWATCH_CONFIG: /etc/seamwatch/seamwatch.toml
      SEAMWATCH_DEMO: ${SEAMWATCH_DEMO:-false}
      SEAMWATCH_PUBLIC_URL: http://127.0.0.1:7327
      SEAMWATCH_USE_OWNER_TOKEN: "true"
    ports: ["127.0.0.1:7327:7327"]
    volumes:
      - seamwatch:/var/lib/seamwatch
      - ./seamwatch.toml:/etc/seamwatch/seamwatch.toml:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Requests get 10 s to finish, and background work 5 s more.
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/prometheus/rules.yml:/etc/prometheus/rules.yml:ro
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/seamwatch/fleet.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./compose/datasource.yml:/etc/grafana/provisioning/datasources/seamwatch.yml:ro
      - ../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards/fleet.json:/var/lib/grafana/dashboards/seamwatch/fleet.json:ro
      - ../dashboards/service.json:/var/lib/grafana/dashboards/seamwatch/service.json:ro
    restart: unless-stopped

volumes:
  seamwatch:
  prometheus:
  grafana:
