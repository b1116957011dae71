#!/bin/sh
# Builds a Debian package in the given folder (default dist), and prints its path.
# MAINTAINER sets the package's contact; the default is the author of the last commit.
set -eu
out=$(realpath -m "${1:-dist}")
cd "$(dirname "$0")/.."
scripts/setup.sh dpkg-dev >&2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/planner
planner=$root/usr/bin/planner
umask 022
go build -buildvcs=auto -ldflags=-s -o "$planner" ./cmd/planner

# put PATH COMMAND... installs a command's output under /usr/share.
put() {
	file=$root/usr/share/$1
	shift
	mkdir -p "$(dirname "$file")"
	"$@" >"$file"
}
put bash-completion/completions/planner "$planner" completion bash
put zsh/vendor-completions/_planner "$planner" completion zsh
put fish/vendor_completions.d/planner.fish "$planner" completion fish
put planner/problem.schema.json "$planner" schema problem
put planner/system.schema.json "$planner" schema system
put doc/chance-planner/copyright cat LICENSE
cp -r docs examples "$root/usr/share/doc/chance-planner/"

# Go's version v0.0.0-DATE-COMMIT becomes 0.0.0~DATE~COMMIT, which sorts before a release.
version=$("$planner" --version | sed -n 's/^planner version v\([^ ]*\).*/\1/p' | tr - '~')
maintainer=${MAINTAINER:-$(git log -1 --format='%an <%ae>')}
architecture=$(dpkg --print-architecture)
touch "$work/debian/control" # dpkg-shlibdeps insists on one
mkdir "$root/DEBIAN"
depends=$(cd "$work" && dpkg-shlibdeps -O "$planner" | sed 's/^shlibs:Depends=//')
# Debian has an unrelated package named planner, which an upgrade would put in the place of this one.
cat >"$root/DEBIAN/control" <<CONTROL
Package: chance-planner
Version: ${version:=0.0.0}
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends:?}
Conflicts: planner
Section: science
Priority: optional
Description: chance-constrained planning from logged runs
 Returns the cheapest mixed policy that fails at most a given share of runs,
 or declines and says why.
CONTROL

mkdir -p "$out"
package=$out/chance-planner_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >&2
echo "$package"
