#!/usr/bin/env bash
# Copies bin/tomogl with its manual and completions under a prefix, or removes
# them. It goes through sudo where the prefix is not this user's to write.
#
# Usage: scripts/install.sh install|uninstall PREFIX
set -euo pipefail
umask 022

root=$(dirname "$0")/..
# Only bash would have expanded the ~ in PREFIX=~/.local.
readonly root prefix=${2/#\~\//$HOME/}

as_owner() {
	local nearest=$prefix/bin
	until [[ -e $nearest ]]; do nearest=$(dirname "$nearest"); done
	if [[ -w $nearest ]]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		echo "cannot write to $nearest: choose another prefix, such as PREFIX=~/.local" >&2 && exit 1
	fi
}

uninstall() {
	as_owner rm -rf "$prefix"/bin/tomogl "$prefix"/share/{doc/tomogl,man/man1/tomogl{,-*}.1} \
		"$prefix"/share/{bash-completion/completions/tomogl,zsh/site-functions/_tomogl,fish/vendor_completions.d/tomogl.fish}
}

case $1 in
install)
	staged=$(mktemp -d)
	trap 'rm -rf "$staged"' EXIT
	"$root/scripts/stage.sh" "$staged" "$root/bin/tomogl"
	# Removed first, so that jobs which are running keep their binary, and no stale page stays.
	uninstall
	for folder in bin share; do
		as_owner mkdir -p "$prefix/$folder"
		as_owner cp -R "$staged/$folder/." "$prefix/$folder/"
	done
	echo "installed $prefix/bin/tomogl"
	;;
uninstall) uninstall ;;
*) echo "usage: $0 install|uninstall PREFIX" >&2 && exit 2 ;;
esac
