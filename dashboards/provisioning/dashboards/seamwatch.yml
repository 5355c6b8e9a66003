apiVersion: 1

providers:
  - name: seamwatch
    folder: seamwatch
    type: file
    options:
      path: /var/lib/grafana/dashboards/seamwatch # holds fleet.json and service.json
