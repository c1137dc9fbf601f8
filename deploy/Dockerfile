# From the top of the checkout: docker build --file deploy/Dockerfile --tag newsalign:0.1.0 .
FROM python:3.11-slim-bookworm AS build

# numba would otherwise compile for the builder's CPU, and again on any other.
ENV NUMBA_CPU_NAME=generic
WORKDIR /source
COPY pyproject.toml README.md deploy/constraints.txt ./
COPY models models
COPY newsalign newsalign
COPY producers producers
COPY worker worker
RUN python3 -m venv /opt/newsalign \
    && /opt/newsalign/bin/pip install --no-cache-dir --constraint constraints.txt ".[neural]"
RUN export NUMBA_CACHE_DIR=/opt/newsalign/compiled \
    && /opt/newsalign/bin/newsalign demo >/dev/null \
    && /opt/newsalign/bin/newsalign demo --method paper >/dev/null \
    && chmod -R a+rX /opt/newsalign/compiled

FROM python:3.11-slim-bookworm

RUN useradd --uid 10001 --user-group --home-dir /var/lib/newsalign --create-home newsalign
COPY --from=build /opt/newsalign /opt/newsalign
COPY deploy/entrypoint /usr/local/bin/entrypoint
ENV PATH=/opt/newsalign/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NEWSALIGN_STATE_DIR=/var/lib/newsalign/state \
    NEWSALIGN_METRICS_HOST=0.0.0.0 \
    NEWSALIGN_HOST=0.0.0.0
USER 10001:10001
WORKDIR /var/lib/newsalign
EXPOSE 8080 9464
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["entrypoint", "healthcheck"]
ENTRYPOINT ["entrypoint"]
CMD ["run"]
