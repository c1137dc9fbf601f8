# The whole of newsalign in one container, with no Kafka. Its port is open to this machine alone, so
# put it behind your web server, which also gives it TLS.
#
#   export NEWSALIGN_TOKEN=$(openssl rand -hex 32) NEWSALIGN_ALLOW_ORIGIN=https://example.com
#   docker compose --file deploy/compose.standalone.yaml up --build
name: newsalign-standalone

services:
  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --private]
    environment:
      NEWSALIGN_DATA_FOLDER: /var/lib/newsalign/data
      # The first start downloads the encoder into the volume.
      NEWSALIGN_METHOD: ${NEWSALIGN_METHOD:-neural}
      NEWSALIGN_ENCODER: ${NEWSALIGN_ENCODER:-english}
      NEWSALIGN_TOKEN: ${NEWSALIGN_TOKEN:?set it to a secret of 16 characters or more}
      NEWSALIGN_ALLOW_ORIGIN: ${NEWSALIGN_ALLOW_ORIGIN:-}
      NEWSALIGN_LOG_FORMAT: json
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    ports: ["127.0.0.1:8080:8080"]
    volumes: [/tmp, "data:/var/lib/newsalign"]

volumes:
  data:
