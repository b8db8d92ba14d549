# shellcheck shell=bash
# What the engines' checks share. Source it from this folder.

# shellcheck source=tools.sh
source ./tools.sh

packages=(retick-host retick-level retick-c retick-plain retick-c-generate retick-bevy retick-godot retick-swarm
  pucks pucks-c pucks-bevy pucks-godot)
built=${CARGO_TARGET_DIR:-$PWD/target}/debug
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT

ticks=240

# Runs cargo on all of these packages at once, as any fewer would have other features and compile the libraries
# again. Clippy is the compiler, so that linting takes no second pass over Bevy and Godot.
engines() {
  RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings \
    cargo "$1" --quiet --locked --no-default-features "${packages[@]/#/--package=}" "${@:2}"
}

build() {
  cargo fmt --check "${packages[@]/#/--package=}"
  engines build --all-targets
  need shellcheck
  shellcheck --external-sources {bevy,c,godot}/check checks.sh tools.sh copy-sample check-copies swarm/run
  export LD_LIBRARY_PATH=$built${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

fail() {
  echo "$*" >&2
  exit 1
}

# Prints how a player says that the match ended: its tick, score and hash.
outcome() {
  grep -m1 '^finished on tick' "$1" || { cat "$1" >&2 && fail "$1: the match did not finish"; }
}

# offline PLAYER: the outcome of two bots on one machine. A player is a command that takes ticks and settings.
offline() {
  "$1" "$ticks" role=offline local=0,1 >"$work/offline.log" 2>&1 || { cat "$work/offline.log" >&2 && fail "$1 failed"; }
  outcome "$work/offline.log"
}

# duel EXPECTED PLAYER PLAYER [SETTING...]: two processes play as encrypted peers on a bad link. Both must roll
# back, and end as expected. The settings go to the first.
duel() {
  local expected=$1 players=("$2" "$3") extra=("${@:4}") ports seat secret processes=() log
  read -ra ports <<<"$(free_ports 2)"
  secret=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
  for seat in 0 1; do
    "${players[seat]}" "$ticks" role=peer "local=$seat" "bind=127.0.0.1:${ports[seat]}" "secret=$secret" \
      "remote=$((1 - seat))@127.0.0.1:${ports[1 - seat]}" loss_percent=10 delay_ms=40 \
      timeout_ms=30000 connect_timeout_ms=90000 "${extra[@]}" >"$work/$seat.log" 2>&1 &
    processes+=($!)
    extra=()
  done
  for seat in 0 1; do
    log=$work/$seat.log
    wait "${processes[seat]}" || { cat "$log" >&2 && fail "${players[seat]} failed"; }
    [[ $(outcome "$log") == "$expected" ]] || fail "${players[seat]} $(outcome "$log"), and offline it $expected"
    ! grep -E 'desync|ERROR' "$log" || fail "${players[seat]} reported that"
    grep -q '^rollbacks: [1-9]' "$log" || fail "${players[seat]} never rolled back"
  done
  echo "$2 against $3: $expected; $(grep -h '^rollbacks' "$work"/[01].log | xargs)"
}

# No player outlasts this, whatever goes wrong.
bounded() {
  timeout 180 "$@"
}
