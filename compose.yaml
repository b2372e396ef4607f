# One host, with each part in its own container. docs/deployment.md says what to put in .env.
x-geoplace: &geoplace
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgis://geoplace@database/geoplace
    # Not in the URL, where its punctuation would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    REDIS_URL: redis://redis
  # Without GEOPLACE_S3_BUCKET, the containers share their files through this volume.
  volumes: [data:/data]
  depends_on:
    database: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *geoplace
    command: [serve, --host, 0.0.0.0, --no-workers]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *geoplace
    command: [worker]

  database:
    build:
      dockerfile_inline: |
        FROM postgres:18
        RUN apt-get update && apt-get install -y postgresql-18-postgis-3 postgresql-18-pgvector
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: geoplace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, geoplace]
      interval: 3s
      retries: 20

  redis:
    image: redis:8
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  data:
  database:
