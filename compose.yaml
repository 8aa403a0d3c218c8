# PostgreSQL, the site and a worker. Settings come from a .env beside this file: see docs/deploying.md.
name: pausedesk

x-pausedesk: &pausedesk
  build: ${BUILD_FROM:-.}
  env_file: .env
  environment:
    PAUSEDESK_DATABASE_URL: postgresql://pausedesk:${POSTGRES_PASSWORD:?put a random one in .env}@postgres/pausedesk
    PAUSEDESK_CHECKPOINTS_URL: ${PAUSEDESK_CHECKPOINTS_URL:-postgresql://pausedesk:${POSTGRES_PASSWORD}@postgres/pausedesk}
  volumes:
    - type: bind
      source: ${PROJECT:?put the folder that holds pausedesk.toml in .env}
      target: /project
      read_only: true
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 45s # Runs get 25 s to finish their step.

services:
  site:
    <<: *pausedesk
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *pausedesk
    command: [worker]
    healthcheck:
      disable: true # It has no port. /metrics counts the workers that are alive.

  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes:
      - data:/var/lib/postgresql/data
      - ./deploy/first-start.sql:/docker-entrypoint-initdb.d/pausedesk.sql:ro
    healthcheck:
      # Over TCP, because the server that runs first-start.sql listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
