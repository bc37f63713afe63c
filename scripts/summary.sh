# shellcheck shell=bash

# skipped_in prints each test that a log shows to be skipped, with its reason. Go's verbose tests
# give the reason on the last line that the test logs. Pytest and the scripts start a line with SKIPPED.
skipped_in() {
	awk '
		$1 == "===" { test = $3 }
		/^ +[a-z0-9_]+\.go:[0-9]+: / { file[test] = $1; sub(/^ +[^ ]+ /, ""); reason[test] = $0 }
		$1 == "---" && $2 == "SKIP:" { sub(/:.*/, "", file[$3]); print $3 " in " file[$3] ": " reason[$3] }
		sub(/^SKIPPED /, "")
	' "$1"
}

# run_checks calls a function with each of its other arguments, even after one
# has failed, and ends with a summary. It fails if any did.
run_checks() {
	local runner=$1 summary=() failed=0 check start verdict log line
	log=$(mktemp)
	for check in "${@:2}"; do
		printf '\n==> %s\n' "$check"
		start=$SECONDS verdict=ok
		# On a line of its own, because in a condition bash would ignore set -e.
		(set -e && "$runner" "$check") | tee "$log"
		((PIPESTATUS[0] == 0)) || verdict=FAILED failed=1
		summary+=("$(printf '%-12s %-7s %4d s' "$check" "$verdict" $((SECONDS - start)))")
		while read -r line; do
			summary+=("  skipped $line")
		done < <(skipped_in "$log")
	done
	rm "$log"
	printf '\n==> summary\n'
	printf '%s\n' "${summary[@]}"
	((failed == 0))
}
