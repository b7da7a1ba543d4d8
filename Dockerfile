FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/teamlore
WORKDIR /source
COPY requirements.txt .
RUN /opt/teamlore/bin/pip install --no-cache-dir --no-deps --requirement requirements.txt
COPY . .
RUN /opt/teamlore/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/teamlore --shell /usr/sbin/nologin teamlore \
    && install -d -o teamlore -g teamlore -m 700 /var/lib/teamlore /var/cache/teamlore /var/backups/teamlore
COPY --from=build /opt/teamlore /opt/teamlore
ENV PATH=/opt/teamlore/bin:$PATH \
    TEAMLORE_HOME=/var/lib/teamlore \
    TEAMLORE_CACHE=/var/cache/teamlore \
    XDG_CACHE_HOME=/var/cache/teamlore
USER 10001
WORKDIR /var/lib/teamlore
VOLUME ["/var/lib/teamlore", "/var/cache/teamlore"]
EXPOSE 8000
# A first start downloads the models.
HEALTHCHECK --interval=15s --timeout=10s --start-period=5m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["teamlore"]
CMD ["serve", "--host", "0.0.0.0"]
