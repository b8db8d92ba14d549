# shellcheck shell=bash
# Finds the programs that the checks need, and on Debian fetches those that are missing. Source it from this folder.

tools=${RETICK_TOOLS:-$PWD/target/tools}

installer=$PWD/../.ci/install

need_debian() { "$installer" "$@"; }

# need PROGRAM [PACKAGE]
need() {
  command -v "$1" >/dev/null || need_debian "${2:-$1}"
}

# free_ports COUNT [STREAM]
free_ports() {
  python3 -c '
import socket, sys
held = [socket.socket(type=getattr(socket, "SOCK_" + sys.argv[2])) for _ in range(int(sys.argv[1]))]
for one in held: one.bind(("127.0.0.1", 0))
print(*(one.getsockname()[1] for one in held))' "$1" "${2:-DGRAM}"
}

need_dotnet() {
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
  export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
  command -v dotnet >/dev/null && return
  export DOTNET_ROOT=$tools/dotnet/lib/dotnet
  [[ -x $DOTNET_ROOT/dotnet ]] || micromamba create -q -y -p "$tools/dotnet" -c conda-forge 'dotnet-sdk=10'
  PATH=$DOTNET_ROOT:$PATH
}

need_nomad() {
  command -v nomad >/dev/null && return
  [[ -x $tools/nomad/bin/nomad ]] || micromamba create -q -y -p "$tools/nomad" -c conda-forge 'nomad=1.11'
  PATH=$PATH:$tools/nomad/bin
}

need_gdtoolkit() {
  command -v gdlint >/dev/null && return
  if [[ ! -x $tools/gdtoolkit/bin/gdlint ]]; then
    python3 -m venv "$tools/gdtoolkit"
    "$tools/gdtoolkit/bin/pip" install -q --disable-pip-version-check 'gdtoolkit==4.*'
  fi
  PATH=$PATH:$tools/gdtoolkit/bin
}

# Sets GODOT, unless it names a Godot already. Only Debian's unstable suite has Godot 4, so that is unpacked
# with its own C library into a private folder, and the system is left as it is.
need_godot() {
  [[ -z ${GODOT:-} ]] || return 0
  export GODOT=$tools/godot/godot
  [[ ! -x $GODOT ]] || return 0
  local home=$tools/godot mirror package
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
  mkdir -p "$home"/{lists/partial,cache/archives/partial,none,root}
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$home/sources.list"
  : >"$home/status"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$home/sources.list" -o "Dir::Etc::SourceParts=$home/none"
    -o "Dir::State::Lists=$home/lists" -o "Dir::State::Status=$home/status" -o "Dir::Cache=$home/cache"
    -o "Dir::State::extended_states=$home/extended_states" -o Acquire::Languages=none)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends godot
  for package in "$home"/cache/archives/*.deb; do dpkg-deb -x "$package" "$home/root"; done
  local libraries=("$home"/root/usr/lib/*-linux-gnu)
  local loader=("${libraries[0]}"/ld-linux*.so.*)
  printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
    "${loader[0]}" "${libraries[0]}:${libraries[0]}/pulseaudio" "$home/root/usr/bin/godot" >"$GODOT"
  chmod +x "$GODOT"
}
