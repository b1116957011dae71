#!/bin/sh
# Installs what planner is built against: a C++ compiler, CLP and OpenBLAS.
# Arguments are further Debian packages to install.
set -eu

if command -v apt-get >/dev/null; then
	missing=
	for package in g++ pkg-config coinor-libclp-dev libopenblas-dev "$@"; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
	done
	[ -n "$missing" ] || exit 0
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	# shellcheck disable=SC2086 # one word per package
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
elif command -v brew >/dev/null; then
	brew install clp openblas pkgconf
elif ! pkg-config --exists clp openblas; then
	echo "Install a C++ compiler, pkg-config, and the development packages of COIN-OR CLP and OpenBLAS." >&2
	exit 1
fi
