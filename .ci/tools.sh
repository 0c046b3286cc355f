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

unprivileged() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# start_postgres starts a reference server on loopback, and sets postgres_url.
start_postgres() {
  install_tools postgres postgresql=18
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
