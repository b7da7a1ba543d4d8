# Teamlore on one Docker host. It reads its settings from .env beside this file; see docs/scaling.md.
name: teamlore

x-node: &node
  build: ..
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: [.env]
  environment:
    DATABASE_URL: postgresql://teamlore:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/teamlore
    CELERY_BROKER_URL: redis://valkey:6379/0
    TEAMLORE_SECRET_KEY: ${TEAMLORE_SECRET_KEY:?set it in deploy/.env}
    TEAMLORE_URL: ${TEAMLORE_URL:-http://127.0.0.1:8000}
    TEAMLORE_BACKUP_FOLDER: /var/backups/teamlore
    # Shared, so that /metrics has the worker's counts too.
    PROMETHEUS_MULTIPROC_DIR: /var/cache/teamlore/metrics
  volumes:
    - downloads:/var/cache/teamlore
    - backups:/var/backups/teamlore
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}

services:
  web:
    <<: *node
    command: [serve, --only, web, --host, 0.0.0.0]
    # Plain HTTP, for a proxy on this host that does TLS.
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *node
    command: [serve, --only, worker]
    healthcheck: {disable: true} # The image's asks the web server.

  scheduler:
    <<: *node
    command: [serve, --only, scheduler]
    healthcheck: {disable: true}

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # The logs get neither statements nor their errors, which can quote what people wrote.
    command:
      - postgres
      - --shared_buffers=512MB
      - --jit=off
      - --random_page_cost=1.5
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    # A search graph is built in shared memory.
    shm_size: 512mb
    environment:
      POSTGRES_USER: teamlore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # By TCP, since the image sets a new database up behind its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=teamlore]
      interval: 5s
      start_period: 1m

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    # Nothing is saved: every task can be redone from the database.
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

volumes:
  backups:
  downloads:
  postgres:
