# Installs and starts what the checks need. Sourced by .ci/run.

# Outside the home folder, because PostgreSQL runs as another user when CI is root.
tools=${DOWSER_CI_TOOLS:-/var/tmp/dowser-ci-tools}
scratch=$(mktemp -d)
chmod 755 "$scratch"

# install_tools NAME PACKAGE... makes $tools/NAME from conda-forge, unless it already holds those packages.
install_tools() {
  local prefix=$tools/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# install_debian PACKAGE... installs those of the packages that are missing.
install_debian() {
  local package missing=() as_root=()
  for package; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# install_node NAME PACKAGE... makes $tools/NAME/node_modules, unless it already holds those packages.
install_node() {
  local prefix=$tools/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  rm -rf "$prefix"
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --no-audit --no-fund --ignore-scripts --loglevel error "$@"
  echo "$*" >"$prefix/.packages"
}

install_postgres() { install_tools postgres postgresql=18; }

# install_lake_tools installs an S3 server and the real writers of tables, in the folders where tests look for them.
install_lake_tools() {
  install_tools minio minio-server
  install_tools deltalake deltalake=1.5.0 pyarrow
  install_tools pyiceberg python=3.13 pyiceberg=0.11.1 pyarrow 'sqlalchemy>=2' thrift
}

# install_engines installs the engines that use Dowser as their metastore, and MariaDB, which makes a metastore's dump.
install_engines() {
  install_tools spark python=3.12 pyspark=4.1.2 openjdk=17 pyarrow pandas grpcio grpcio-status
  install_tools trino trino-server=434 openjdk=17
  install_debian mariadb-server-core mariadb-client libmariadb-java
}

# install_clients installs every client that tests/clients runs, in the folders where it looks for them.
install_clients() {
  install_debian libpostgresql-jdbc-java odbc-postgresql unixodbc
  java --list-modules 2>/dev/null | grep '^jdk.compiler' >/dev/null || install_debian default-jdk-headless
  command -v npm >/dev/null || install_debian npm
  install_node node pg@8 pg-cursor@2
  install_postgres
  install_tools postgres15 postgresql=15
  install_tools drivers python=3.11 psycopg psycopg2 'sqlalchemy>=2' pandas asyncpg pyodbc
  # The ADBC driver needs importlib_resources and does not declare it.
  install_tools adbc adbc-driver-postgresql pyarrow importlib_resources
  # Superset 4.1 does not start with later versions of its libraries.
  install_tools superset python=3.11 superset=4.1.2 psycopg2 'marshmallow<4' 'setuptools<80' 'flask-limiter<3.13'
}

unprivileged() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# start_postgres starts a reference server on loopback, and sets postgres_url.
start_postgres() {
  install_postgres
  local data=$scratch/postgres port=${DOWSER_CI_POSTGRES_PORT:-55433}
  mkdir "$data"
  [ "$(id -u)" != 0 ] || chown nobody "$data"
  unprivileged "$tools/postgres/bin/initdb" --pgdata "$data" --username postgres --auth trust --encoding UTF8 \
    --locale C --locale-provider builtin --builtin-locale C.UTF-8 >/dev/null
  unprivileged "$tools/postgres/bin/pg_ctl" start --pgdata "$data" --wait --silent --log "$data/log" \
    --options "-p $port -k $data -c listen_addresses=127.0.0.1 -c timezone=UTC -c fsync=off"
  postgres_url=postgres://postgres@127.0.0.1:$port/postgres
}

clean_up() {
  if [ -f "$scratch/postgres/postmaster.pid" ]; then
    unprivileged "$tools/postgres/bin/pg_ctl" stop --pgdata "$scratch/postgres" --mode immediate --silent
  fi
  rm -rf "$scratch"
}
trap clean_up EXIT
