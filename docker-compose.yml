# Cascade and Postgres, for the cluster of your present context:
#
#   export KUBECONFIG_DATA="$(kubectl config view --minify --flatten)"
#   docker compose up --detach
#   docker compose exec cascade cascade token --user NAME
#
# The container must be able to reach the kubeconfig's server, and cannot run a credential plugin.
name: cascade

services:
  cascade:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    environment:
      CASCADE_DATABASE: postgres://cascade@postgres/cascade?sslmode=disable
      CASCADE_KUBECONFIG: /run/secrets/kubeconfig
      PGPASSWORD: ${POSTGRES_PASSWORD:-cascade}
    secrets: [kubeconfig]
    volumes:
      - keys:/data
    ports:
      - 127.0.0.1:8080:8080
    networks: [default, database]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 60s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: cascade
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-cascade}
    volumes:
      - records:/var/lib/postgresql
    networks: [database]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cascade]
      interval: 2s
      retries: 30

networks:
  database:
    internal: true

secrets:
  kubeconfig:
    environment: KUBECONFIG_DATA

volumes:
  keys:
  records:
