"""Words of which one excludes the others. Spellings of one thing are joined by slashes."""

from memories.conflicts.judge.text.values import Value

# To name another of these is to speak of something else.
SCOPES = {
    "environment": "production/prod staging development/dev/local/locally/laptop/laptops sandbox qa/uat "
    "preview/previews ci demo",
    "platform": "ios/iphone android web/browser desktop",
    "system": "linux/ubuntu/debian macos/mac/macs/macbook windows",
    "browser": "chrome/chromium firefox safari",
    "processor": "arm/arm64/aarch64 x86/amd64/x86_64/intel",
    "side": "frontend backend",
    "plan": "free/trial starter pro/premium enterprise",
    "market": "eu/europe/european usa/american/america uk/british apac/asia canada/canadian germany/german "
    "france/french japan/japanese india brazil australia",
    "audience": "internal external/partner/third-party",
    "direction": "inbound/incoming/ingress outbound/outgoing/egress",
    "transfer": "upload/uploads download/downloads",
    "test level": "unit integration e2e/end-to-end smoke",
    "severity": "sev1/sev-1/p1 sev2/sev-2/p2 sev3/sev-3/p3 p0/sev0",
    "percentile": "p50/median p95 p99",
    "bound": "default/defaults maximum/max/largest/cap/capped minimum/min/smallest",
    "week part": "weekday/weekdays weekend/weekends",
}

# To name another of these for the same job is to disagree.
CHOICES = {
    "day": "monday/mondays tuesday/tuesdays wednesday/wednesdays thursday/thursdays friday/fridays "
    "saturday/saturdays sunday/sundays",
    "order": "before/prior/ahead after/afterwards",
    "sorting": "ascending/oldest-first descending/newest-first",
    "timing": "synchronous/synchronously/sync/inline asynchronous/asynchronously/async",
    "agency": "manual/manually automatic/automatically/automated",
    "loading": "eager/eagerly lazy/lazily",
    "visibility": "public/publicly private/privately",
    "currency": "usd eur gbp jpy chf cad aud",
    "mass": "grams kilograms",
    "length": "millimetres/millimeters centimetres/centimeters metres/meters inches",
    "failure": "fail-open fail-closed",
    "bounds": "inclusive exclusive",
    "locking": "optimistic pessimistic",
    "deletion": "soft-delete/soft-deleted/soft-deletes hard-delete/hard-deleted/hard-deletes",
    "rights": "read-only/readonly read-write/writable",
    "grammar": "singular plural",
    "indentation": "tabs spaces",
    "letter case": "snake_case camelcase pascalcase kebab-case lowercase uppercase",
    "byte order": "big-endian little-endian",
    "time unit": "seconds milliseconds microseconds nanoseconds",
    "time zone": "utc/gmt local-time cet/cest est/eastern pst/pacific",
    "number type": "integer/integers/int/bigint/cents float/floats/floating-point decimal/decimals "
    "uuid/uuids ulid/ulids",
    "branch": "main master trunk develop",
    "merging": "squash/squashed/squash-merge/squash-merged rebase/rebased/rebase-merge merge-commit",
    "rollout": "blue-green canary rolling",
    "paging": "cursor/cursors/cursor-based/keyset offset/offsets/offset-based",
    "log level": "debug info warn/warning",
    "format": "json yaml toml xml csv parquet avro protobuf msgpack",
    "image format": "png/pngs jpeg/jpg/jpegs webp avif svg/svgs",
    "encoding": "utf-8/utf8 utf-16 latin-1/iso-8859-1 ascii windows-1252",
    "line ending": "lf crlf",
    "compression": "gzip zstd brotli snappy lz4",
    "hash": "md5 sha1/sha-1 sha256/sha-256 sha512/sha-512 bcrypt scrypt argon2/argon2id pbkdf2",
    "signature": "hs256 rs256 es256 eddsa/ed25519 rsa",
    "transport": "tcp udp",
    "api style": "grpc graphql soap websocket/websockets sse",
}

# Choices too, but a product is as often the subject of a claim as its answer.
PRODUCTS = {
    "package manager": "npm yarn pnpm bun",
    "python installer": "pip poetry uv pipenv conda pip-tools",
    "test runner": "jest vitest mocha pytest unittest rspec minitest",
    "browser driver": "cypress playwright selenium puppeteer",
    "formatter": "black ruff flake8 pylint prettier eslint biome",
    "type checker": "mypy pyright",
    "bundler": "webpack vite esbuild rollup",
    "build tool": "maven gradle bazel cmake",
    "store": "postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cassandra "
    "redis memcached valkey",
    "warehouse": "bigquery snowflake redshift clickhouse",
    "broker": "kafka rabbitmq sqs nats kinesis",
    "pipeline": "jenkins circleci buildkite travis teamcity github-actions gitlab-ci",
    "monitor": "datadog prometheus new-relic cloudwatch honeycomb splunk loki",
    "error tracker": "sentry rollbar bugsnag",
    "pager": "pagerduty opsgenie",
    "tracker": "jira asana trello youtrack",
    "wiki": "confluence notion google-docs",
    "cloud": "aws gcp azure heroku vercel netlify",
    "search engine": "elasticsearch opensearch solr algolia meilisearch typesense",
    "scheduler": "airflow dagster prefect",
    "proxy": "nginx haproxy envoy traefik caddy",
    "provisioner": "terraform pulumi cloudformation opentofu cdk",
    "http client": "axios httpx aiohttp",
    "date library": "moment.js date-fns dayjs/day.js luxon",
}


def _by_spelling(families: dict[str, str]) -> dict[str, Value]:
    return {
        spelling: Value(kind, member.partition("/")[0])
        for kind, members in families.items()
        for member in members.split()
        for spelling in member.split("/")
    }


ALTERNATIVES = _by_spelling(SCOPES | CHOICES | PRODUCTS)
